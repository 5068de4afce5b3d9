#include "trainers/data/text/fasttext_rows.h"

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "distributed/base/input_error.h"
#include "models/io/value.h"

namespace lockstep {
namespace {

constexpr std::string_view kPrefix = "__label__";

class FastTextRows final : public Records {
 public:
  explicit FastTextRows(const TextFile& file) : lines_(file) { keys_ = {"label", "text"}; }

  bool Next() override {
    std::string line;
    while (absl::StripAsciiWhitespace(line).empty()) {
      if (!lines_.Next(line)) return false;
    }
    has_new_keys_ = cells_.empty();

    Value::List labels;
    std::string_view text = absl::StripAsciiWhitespace(line);
    while (absl::ConsumePrefix(&text, kPrefix)) {
      const std::string_view name = text.substr(0, text.find_first_of(" \t"));
      labels.emplace_back(std::string(name));
      text = absl::StripAsciiWhitespace(text.substr(name.size()));
    }
    if (absl::StrContains(text, kPrefix))
      throw InputError("line ", lines_.number(), " has ", kPrefix,
                       " within its text; put all labels first");
    cells_ = {labels.empty() ? Value() : labels, std::string(text)};
    return true;
  }

  const Value& At(size_t column) override { return cells_[column]; }
  const char* place() const override { return "line "; }
  int64_t line() const override { return lines_.number(); }

 private:
  LineReader lines_;
  Value::List cells_;
};

}  // namespace

std::unique_ptr<Records> OpenFastText(const TextFile& file) {
  LineReader lines(file);
  const std::string_view start = absl::StripLeadingAsciiWhitespace(lines.NextChunk());
  // With a tab or a comma after the first label, it is a table.
  const size_t end = start.find_first_of(" \t,\r\n");
  if (!start.starts_with(kPrefix) || end == std::string_view::npos || start[end] != ' ')
    return nullptr;
  return std::make_unique<FastTextRows>(file);
}

}  // namespace lockstep
