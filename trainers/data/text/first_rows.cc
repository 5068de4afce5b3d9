#include "trainers/data/text/first_rows.h"

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "distributed/base/input_error.h"
#include "models/io/json.h"
#include "trainers/data/tables/line_reader.h"
#include "trainers/data/tables/skipped_lines.h"
#include "trainers/data/text/pair_columns.h"
#include "trainers/data/text/text_rows.h"

namespace lockstep {
namespace {

struct HasEnough {};

class FirstRowSink final : public RowSink {
 public:
  bool wants_cells() const override { return true; }

  void NoteColumns(const std::vector<std::string>& names, const std::vector<std::string>& values,
                   const std::optional<PairColumns>& found) override {
    if (!rows.names.empty()) throw HasEnough();
    rows = {names, !values.empty(), found.value()};
    rows.cells.resize(names.size());
  }

  void Add(TextRow& row, std::string_view /*place*/, SkippedLines& /*skipped*/) override {
    constexpr size_t kEnough = 300;
    for (size_t i = 0; i < row.cells.size(); ++i) rows.cells[i].push_back(TextOf(row.cells[i]));
    if (rows.cells[0].size() == kEnough) throw HasEnough();
  }

  FirstRows rows;
};

FirstRows ReadAs(const std::filesystem::path& path, const PairFormat& format) {
  FirstRowSink sink;
  try {
    ReadRows(path, format, sink);
  } catch (const HasEnough&) {
    return sink.rows;
  }
  if (sink.rows.names.empty()) throw InputError("it has no rows");
  return sink.rows;
}

bool IsPlainLines(const std::filesystem::path& path, const PairFormat& format) {
  if (path.extension() != ".txt" || !format.columns.single_text || !format.columns.premise.empty())
    return false;
  std::string line;
  return LineReader({path, format.encoding}).Next(line) && !absl::StrContains(line, '\t');
}

}  // namespace

FirstRows FirstRows::Read(const std::filesystem::path& path, PairFormat& format) {
  try {
    return ReadAs(path, format);
  } catch (const InputError&) {
    if (!IsPlainLines(path, format)) throw;
  }
  format.columns.premise = "0";
  return ReadAs(path, format);
}

}  // namespace lockstep
