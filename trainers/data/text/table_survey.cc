#include "trainers/data/text/table_survey.h"

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "distributed/base/input_error.h"
#include "models/io/json.h"
#include "trainers/data/tables/columns.h"
#include "trainers/data/tables/line_reader.h"
#include "trainers/data/tables/skipped_lines.h"
#include "trainers/data/text/pair_columns.h"
#include "trainers/data/text/text_rows.h"

namespace lockstep {
namespace {

struct HasEnough {};

class Surveyor final : public RowSink {
 public:
  explicit Surveyor(int64_t most_rows) : rows_left_(most_rows) {}

  bool wants_cells() const override { return true; }
  bool takes_listed_texts() const override { return true; }

  void NoteColumns(const std::vector<std::string>& names, const std::vector<std::string>& values,
                   const std::optional<PairColumns>& found) override {
    if (survey.names.empty()) survey = {Unique(names), !values.empty(), found.value()};
    places_ = PlacesAmong(survey.names, names);
    survey.values.resize(survey.names.size());
  }

  void Add(TextRow& row, std::string_view /*place*/, SkippedLines& /*skipped*/) override {
    constexpr size_t kMostValues = 16;
    for (size_t i = 0; i < row.cells.size(); ++i) {
      std::set<std::string>& values = survey.values[places_[i]];
      if (values.size() < kMostValues && !TextOf(row.cells[i]).empty())
        values.insert(TextOf(row.cells[i]));
    }
    if (--rows_left_ == 0) throw HasEnough();
  }

  TableSurvey survey;

 private:
  int64_t rows_left_;
  std::vector<size_t> places_;
};

TableSurvey ReadAs(const std::filesystem::path& path, const PairFormat& format, int64_t most_rows) {
  Surveyor sink(most_rows);
  try {
    ReadRows(path, format, sink);
  } catch (const HasEnough&) {
    return sink.survey;
  }
  if (sink.survey.names.empty()) throw InputError("it has no rows");
  return sink.survey;
}

bool IsPlainLines(const std::filesystem::path& path, const PairFormat& format) {
  if (path.extension() != ".txt" || !format.columns.single_text || !format.columns.premise.empty())
    return false;
  std::string line;
  return LineReader({path, format.encoding}).Next(line) && !absl::StrContains(line, '\t');
}

}  // namespace

TableSurvey TableSurvey::Read(const std::filesystem::path& path, PairFormat& format,
                              int64_t most_rows) {
  try {
    return ReadAs(path, format, most_rows);
  } catch (const InputError&) {
    if (!IsPlainLines(path, format)) throw;
  }
  format.columns.premise = "0";
  return ReadAs(path, format, most_rows);
}

}  // namespace lockstep
