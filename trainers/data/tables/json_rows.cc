#include "trainers/data/tables/json_rows.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "distributed/base/input_error.h"

namespace lockstep {
namespace {

constexpr int kMostTitleLines = 5;

}  // namespace

// One line may hold the whole table, so this looks only at the start of the text.
std::unique_ptr<Records> JsonRows::Open(const TextFile& file) {
  LineReader lines(file);
  std::string head(lines.NextChunk().substr(0, 1 << 16));
  if (absl::StripAsciiWhitespace(head).empty() && lines.NextChunk().empty())
    throw InputError("it is empty");
  for (size_t at = 0; (at = head.find("\r\n", at)) != std::string::npos;) head[at] = ' ';
  int64_t number = 0;
  int titles = 0;
  for (const std::string_view line : absl::StrSplit(head, absl::ByAnyChar("\r\n"))) {
    ++number;
    if (absl::StripAsciiWhitespace(line).empty()) continue;
    std::string start = head.substr(line.data() - head.data(), 200);
    std::erase_if(start, absl::ascii_isspace);
    // Below a title, an object could also be a table's row whose text starts like one.
    if (start.starts_with("[{\"") || start == "[]" ||
        (start.starts_with("{\"") && (titles == 0 || ParseJson(line))))
      return std::make_unique<JsonRows>(file, number);
    if (++titles == kMostTitleLines) break;
  }
  return nullptr;
}

JsonRows::JsonRows(const TextFile& file, int64_t first_line)
    : lines_(std::in_place, file),
      records_([this] { return lines_->NextChunk(); }, kLongestLine, first_line) {
  for (std::string line; lines_->number() + 1 < first_line && lines_->Next(line);) {
    if (!line.starts_with('#') && absl::StrContains(line, "\":")) {
      throw InputError("line ", lines_->number(),
                       " is not valid JSON: it looks like part of a row");
    }
    if (!absl::StripAsciiWhitespace(line).empty()) skipped_.Add(lines_->number(), line);
  }
}

bool JsonRows::Next() {
  std::optional<Value> row;
  try {
    row = records_.Next();
  } catch (const EncodingError& error) {
    if (!lines_) throw;  // A pipe has no other encoding.
    throw InputError(error.what(), "; if it has another encoding, name that with --encoding");
  }
  if (!row) return false;
  row_ = std::move(*row);
  const auto* fields = row_.If<Value::Dict>();
  if (fields == nullptr) throw InputError("line ", line(), " is not a JSON object");
  const auto key_of = [](const auto& field) -> const std::string& {
    return field.first.AsString();
  };
  has_new_keys_ = keys_.empty() || !std::ranges::equal(*fields, keys_, {}, key_of);
  if (has_new_keys_) {
    keys_.clear();
    std::ranges::transform(*fields, std::back_inserter(keys_), key_of);
  }
  return true;
}

}  // namespace lockstep
