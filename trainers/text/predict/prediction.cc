#include "trainers/text/predict/prediction.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "absl/strings/strip.h"
#include "distributed/base/file_descriptor.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/base/printable.h"
#include "distributed/base/progress_bar.h"
#include "trainers/data/tables/columns.h"
#include "trainers/data/tables/records.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/data/text/pair_columns.h"
#include "trainers/data/text/text_rows.h"
#include "trainers/inference/answer_writer.h"
#include "trainers/targets/target.h"
#include "trainers/text/predict/answerer.h"
#include "trainers/text/predict/pipe_rows.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

// Rows wait until there are this many, or this many bytes of them, and are then sorted by length.
constexpr size_t kMostRowsWaiting = 2048;
constexpr size_t kMostBytesWaiting = 1 << 18;
constexpr size_t kMostColumns = 16384;  // A spreadsheet has no more.

// Counts the rows, and gathers their columns.
class Survey : public RowSink {
 public:
  explicit Survey(const Answerer& answerer)
      : format_(answerer.format()), named_(answerer.named_columns()) {}

  bool wants_cells() const override { return true; }

  void NoteColumns(const Names& names, const Names& /*values*/,
                   const std::optional<PairColumns>& found) override {
    if (found) {
      CheckColumn(&ColumnNames::premise, names, found->premise);
      CheckColumn(&ColumnNames::hypothesis, names, found->hypothesis);
      if (reading.empty()) reading = DescribeColumns(names, *found, format_);
    }
    for (const std::string& name : Unique(names)) {
      if (seen_.insert(name).second) columns.push_back(name);
    }
    if (columns.size() > kMostColumns)
      throw InputError("it has more than the limit of ", kMostColumns, " columns");
  }

  void Add(TextRow& row, std::string_view /*place*/, SkippedLines& /*skipped*/) override {
    ++rows;
    blank_rows_ += row.has_no_text() ? 1 : 0;
    half_blank_rows_ += row.hypothesis && IsBlank(row.premise) != IsBlank(*row.hypothesis) ? 1 : 0;
  }

  // Says how the input `name` was read. Throws InputError if it has no rows.
  void Report(const std::string& name, const SkippedLines& skipped) const {
    if (rows == 0) throw InputError("cannot use ", name, ": it has no rows");
    LogProgress(absl::StrCat("=> ", name, " gives ", reading));
    if (!skipped.Warning().empty()) LogWarning(name + " " + skipped.Warning());
    if (!other_column_.empty()) LogWarning(name + other_column_);
    if (blank_rows_ > 0)
      LogWarning(
          absl::StrCat(name, " has no text in ", blank_rows_, " of its rows, which get no answer"));
    if (half_blank_rows_ > 0) {
      LogWarning(absl::StrCat(name, " has one blank text in ", half_blank_rows_,
                              " of its rows, which is read as the word '", kBlankText,
                              "', as in training"));
    }
  }

  Names columns;
  std::string reading;
  int64_t rows = 0;

 private:
  void CheckColumn(std::string ColumnNames::* column, const Names& names, size_t found) {
    const std::string& wanted = format_.columns.*column;
    if (rows > 0 && ColumnNumber(wanted)) return;  // It counts among the first row's keys.
    RequireColumn(named_.*column, names, found);
    if (IsColumn(wanted, names, found)) return;
    other_column_ =
        absl::StrCat(" has no column ", Excerpt(wanted), ", which the model was trained on, so ",
                     Excerpt(names[found]), " is read");
  }

  const PairFormat& format_;
  ColumnNames named_;
  std::set<std::string> seen_;
  int64_t blank_rows_ = 0;
  int64_t half_blank_rows_ = 0;
  std::string other_column_;  // It says which column is read in place of one that the model saved.
};

// Answers the rows, a window of them at a time.
class RowAnswerer final : public Survey {
 public:
  // `whole` is the survey of a file, and null for a pipe.
  RowAnswerer(Answerer& answerer, AnswerWriter& writer, const PredictOptions& options,
              const Survey* whole)
      : Survey(answerer),
        answerer_(answerer),
        writer_(writer),
        whole_(whole),
        candidates_(std::max<size_t>(1, options.zero_shot.size())),
        most_waiting_(
            std::clamp<size_t>(kOutputsAtOnce / answerer.outputs(), 1, kMostRowsWaiting)) {
    if (options.out != kStandardStream)
      bar_.emplace("predicting", whole != nullptr ? whole->rows : 0);
  }

  bool takes_rows_without_text() const override { return whole_ != nullptr; }

  void NoteColumns(const Names& names, const Names& values,
                   const std::optional<PairColumns>& found) override {
    Survey::NoteColumns(names, values, found);
    if (names_ == nullptr) StartWriting();
    names_ = std::make_shared<const Names>(Unique(names));
  }

  void Add(TextRow& row, std::string_view place, SkippedLines& skipped) override {
    Survey::Add(row, place, skipped);
    Question& question = questions_.emplace_back();
    if (!row.has_no_text())
      question = {std::string(OrBlankText(row.premise)),
                  std::string(row.hypothesis ? OrBlankText(*row.hypothesis) : "")};
    bytes_ += (question.premise.size() + question.hypothesis.size()) * candidates_;
    for (const Value& cell : row.cells)
      bytes_ += cell.If<std::string>() ? cell.AsString().size() : sizeof(Value);
    waiting_.push_back({names_, std::move(row.cells)});
    if (waiting_.size() >= most_waiting_ || bytes_ >= kMostBytesWaiting) AnswerWaitingRows();
  }

  // Takes a row of a pipe that cannot be answered.
  void AddError(const Names& names, Value::List cells, const std::string& cause) {
    questions_.emplace_back();
    waiting_.push_back({std::make_shared<const Names>(Unique(names)), std::move(cells), cause});
    if (errors++ == 0) first_error = cause;
    if (waiting_.size() >= most_waiting_) AnswerWaitingRows();
  }

  void AnswerWaitingRows() {
    // A CSV file's header waits for the first good row.
    if (waiting_.empty() || (names_ == nullptr && writer_.is_csv())) return;
    std::vector<Value::List> answers = answerer_.Answer(questions_);
    for (size_t i = 0; i < answers.size(); ++i)
      writer_.Write(LineOf(waiting_[i], std::move(answers[i])));
    writer_.Flush();
    if (bar_) bar_->Advance(std::ssize(answers));
    questions_.clear();
    waiting_.clear();
    bytes_ = 0;
  }

  int64_t errors = 0;
  std::string first_error;

 private:
  struct Waiting {
    std::shared_ptr<const Names> names;
    Value::List cells;
    std::string error;
  };

  bool has_error_column() const { return whole_ == nullptr && writer_.is_csv(); }

  void StartWriting() {
    Names wanted = answerer_.Columns();
    if (has_error_column()) wanted.emplace_back("error");
    const Names& given = writer_.Start((whole_ != nullptr ? whole_ : this)->columns, wanted);
    if (const auto [old, now] = std::ranges::mismatch(wanted, given); old != wanted.end())
      LogWarning(
          absl::StrCat("there is a column named ", *old, " already, so the new one is ", *now));
  }

  std::string LineOf(const Waiting& row, Value::List answer) {
    if (!row.error.empty()) return writer_.ErrorLine(*row.names, row.cells, row.error);
    if (has_error_column()) answer.emplace_back();
    try {
      return writer_.Line(*row.names, row.cells, answer);
    } catch (const BadRow& error) {
      if (errors++ == 0) first_error = error.what();
      return writer_.ErrorLine(*row.names, row.cells, error.what());
    }
  }

  Answerer& answerer_;
  AnswerWriter& writer_;
  const Survey* whole_;
  size_t candidates_;
  size_t most_waiting_;
  std::optional<ProgressBar> bar_;
  std::shared_ptr<const Names> names_;
  std::vector<Question> questions_;
  std::vector<Waiting> waiting_;
  size_t bytes_ = 0;
};

// These two return the number of rows.

int64_t AnswerFile(Answerer& answerer, AnswerWriter& writer, const PredictOptions& options) {
  const auto read = [&](RowSink& sink) {
    return WhileUsing(options.predict.string(),
                      [&] { return ReadRows(options.predict, answerer.format(), sink); });
  };
  Survey whole(answerer);
  whole.Report(options.predict, read(whole));
  RowAnswerer sink(answerer, writer, options, &whole);
  read(sink);
  sink.AnswerWaitingRows();
  return sink.rows;
}

// Whoever writes to the pipe may be waiting for an answer, so no row waits while it is empty.
int64_t AnswerPipe(Answerer& answerer, AnswerWriter& writer, const PredictOptions& options) {
  const std::string name =
      options.predict == kStandardStream ? "standard input" : options.predict.string();
  if (!answerer.format().encoding.empty())
    throw InputError("a pipe carries UTF-8; drop --encoding, and pass the rows through iconv");
  RowAnswerer sink(answerer, writer, options, nullptr);
  PipeRows rows(options.predict, [&] { sink.AnswerWaitingRows(); });
  PairFormat format = answerer.format();
  WhileUsing(name, [&] {
    for (bool is_at_end = false; !is_at_end;) {
      try {
        ReadRows(rows, format, sink);
        is_at_end = true;
      } catch (const BadRow& error) {
        auto [names, cells] = rows.LastRow();
        sink.AddError(names, std::move(cells), error.what());
      } catch (const InputError&) {
        sink.AnswerWaitingRows();
        throw;
      }
    }
    sink.AnswerWaitingRows();
    if (sink.rows == 0 && sink.errors > 0) throw InputError(sink.first_error);
  });
  sink.Report(name, {});
  if (sink.errors > 0)
    LogWarning(absl::StrCat(name, " has rows whose answer is an error, ", sink.errors,
                            " in all: ", sink.first_error));
  return sink.rows + sink.errors;
}

void AnswerRows(Answerer& answerer, AnswerWriter& writer, const PredictOptions& options) {
  std::error_code absent;
  const bool is_pipe = options.predict == kStandardStream || fs::is_other(options.predict, absent);
  const int64_t rows = (is_pipe ? AnswerPipe : AnswerFile)(answerer, writer, options);
  writer.Finish();
  if (options.out != kStandardStream)
    LogProgress(absl::StrCat("=> wrote ", rows, rows == 1 ? " row to " : " rows to ",
                             options.out.string()));
}

}  // namespace

void Predict(NliOptions nli, const PredictOptions& options, const RunOptions& run,
             c10::Device device) {
  CheckPrediction(options, nli);
  AnswerWriter writer(options.out, options.predict, nli.overwrite);
  if (!options.predict.empty() && options.predict != kStandardStream &&
      access(options.predict.c_str(), R_OK) != 0)
    throw InputError("cannot use ", options.predict.string(), ": ", LastSystemError());
  Answerer answerer(std::move(nli), options, run, device);
  if (options.predict.empty()) {
    const Question question{options.premise + options.text, options.hypothesis};
    writer.Start({}, answerer.Columns());
    writer.Write(writer.Line({}, {}, answerer.Answer({&question, 1})[0]));
    writer.Finish();
  } else {
    AnswerRows(answerer, writer, options);
  }
  answerer.WarnOfTruncation();
}

}  // namespace lockstep
