#include "trainers/text/predict/prediction.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "absl/strings/strip.h"
#include "distributed/base/file_descriptor.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/base/printable.h"
#include "distributed/base/progress_bar.h"
#include "trainers/data/tables/json_rows.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/data/text/text_rows.h"
#include "trainers/inference/answer_writer.h"
#include "trainers/text/predict/answerer.h"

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
      : wanted_(answerer.format().columns), named_(answerer.named_columns()) {}

  bool wants_cells() const override { return true; }

  void NoteColumns(const Names& names, const Names& /*values*/,
                   const std::optional<PairColumns>& found) override {
    if (found) {
      CheckColumn(&ColumnNames::premise, names, found->premise);
      CheckColumn(&ColumnNames::hypothesis, names, found->hypothesis);
    }
    for (const std::string& name : Unique(names)) {
      if (seen_.insert(name).second) columns.push_back(name);
    }
    if (columns.size() > kMostColumns)
      throw InputError("it has more than the limit of ", kMostColumns, " columns");
  }

  void Add(TextRow& row, std::string_view /*place*/, SkippedLines& /*skipped*/) override {
    ++rows;
    const auto is_blank = [](std::string_view text) { return OrBlankText(text) != text; };
    blank_rows += row.has_no_text() ? 1 : 0;
    half_blank_rows += row.hypothesis && is_blank(row.premise) != is_blank(*row.hypothesis) ? 1 : 0;
  }

  Names columns;
  int64_t rows = 0;
  int64_t blank_rows = 0;
  int64_t half_blank_rows = 0;
  std::string other_column;  // It says which column is read in place of one that the model saved.

 private:
  void CheckColumn(std::string ColumnNames::* column, const Names& names, size_t found) {
    const std::string& wanted = wanted_.*column;
    RequireColumn(named_.*column, names, found);
    if (IsColumn(wanted, names, found)) return;
    other_column =
        absl::StrCat(" has no column ", Excerpt(wanted), ", which the model was trained on, so ",
                     Excerpt(names[found]), " is read");
  }

  ColumnNames wanted_, named_;
  std::set<std::string> seen_;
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
        candidates_(std::max<size_t>(1, options.zero_shot.size())) {
    if (options.out != kStandardStream)
      bar_.emplace("predicting", whole != nullptr ? whole->rows : 0);
  }

  void NoteColumns(const Names& names, const Names& values,
                   const std::optional<PairColumns>& found) override {
    Survey::NoteColumns(names, values, found);
    if (names_ == nullptr) {
      const Names wanted = answerer_.Columns();
      const Names& given = writer_.Start((whole_ != nullptr ? whole_ : this)->columns, wanted);
      if (const auto [old, now] = std::ranges::mismatch(wanted, given); old != wanted.end())
        LogWarning(
            absl::StrCat("there is a column named ", *old, " already, so the new one is ", *now));
    }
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
    waiting_.emplace_back(names_, std::move(row.cells));
    if (waiting_.size() == kMostRowsWaiting || bytes_ >= kMostBytesWaiting) AnswerWaitingRows();
  }

  void AnswerWaitingRows() {
    if (waiting_.empty()) return;
    const std::vector<Value::List> answers = answerer_.Answer(questions_);
    for (size_t i = 0; i < answers.size(); ++i)
      writer_.Write(writer_.Line(*waiting_[i].first, waiting_[i].second, answers[i]));
    writer_.Flush();
    if (bar_) bar_->Advance(std::ssize(answers));
    questions_.clear();
    waiting_.clear();
    bytes_ = 0;
  }

 private:
  Answerer& answerer_;
  AnswerWriter& writer_;
  const Survey* whole_;
  size_t candidates_;
  std::optional<ProgressBar> bar_;
  std::shared_ptr<const Names> names_;
  std::vector<Question> questions_;
  std::vector<std::pair<std::shared_ptr<const Names>, Value::List>> waiting_;
  size_t bytes_ = 0;
};

// Whoever writes to the pipe may be waiting for an answer, so no row waits while it is empty.
SkippedLines ReadPipe(const fs::path& path, const PairFormat& format, RowAnswerer& sink) {
  if (!format.encoding.empty())
    throw InputError("a pipe carries UTF-8; drop --encoding, and pass the rows through iconv");
  const FileDescriptor pipe(path == kStandardStream ? dup(STDIN_FILENO)
                                                    : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string chunk(1 << 16, '\0');
  JsonRows rows([&, first = true]() mutable {
    if (pollfd input{.fd = pipe.get(), .events = POLLIN}; poll(&input, 1, 0) == 0)
      sink.AnswerWaitingRows();
    const ssize_t size = TEMP_FAILURE_RETRY(read(pipe.get(), chunk.data(), chunk.size()));
    if (size < 0) throw InputError(LastSystemError());
    const std::string_view text(chunk.data(), size);
    if (!std::exchange(first, false) || size <= 3) return text;

    const std::string_view start = absl::StripPrefix(text, "\ufeff");
    if (const size_t at = start.find_first_not_of(" \t\r\n");
        at != std::string_view::npos && start[at] != '{' && start[at] != '[')
      throw InputError("a pipe carries JSON lines; save a table of any other format to a file");
    return start;
  });
  return ReadRows(rows, format, sink);
}

void AnswerRows(Answerer& answerer, AnswerWriter& writer, const PredictOptions& options) {
  const fs::path& path = options.predict;
  std::error_code absent;
  const bool is_pipe = path == kStandardStream || fs::is_other(path, absent);
  const std::string name = path == kStandardStream ? "standard input" : path.string();
  Survey whole(answerer);
  const auto read = [&](Survey& sink, const auto& reader) {
    const SkippedLines skipped = WhileUsing(name, reader);
    if (sink.rows == 0) throw InputError("cannot use ", name, ": it has no rows");
    if (!is_pipe && &sink != &whole) return;
    if (skipped.count() > 0) LogWarning(name + " " + skipped.Warning());
    if (!sink.other_column.empty()) LogWarning(name + sink.other_column);
    if (sink.blank_rows > 0)
      LogWarning(absl::StrCat(name, " has no text in ", sink.blank_rows,
                              " of its rows, which get no answer"));
    if (sink.half_blank_rows > 0) {
      LogWarning(absl::StrCat(name, " has one blank text in ", sink.half_blank_rows,
                              " of its rows, which is read as the word '", kBlankText,
                              "', as in training"));
    }
  };
  if (!is_pipe) read(whole, [&] { return ReadRows(path, answerer.format(), whole); });
  int64_t rows = 0;
  {
    RowAnswerer sink(answerer, writer, options, is_pipe ? nullptr : &whole);
    read(sink, [&] {
      return is_pipe ? ReadPipe(path, answerer.format(), sink)
                     : ReadRows(path, answerer.format(), sink);
    });
    sink.AnswerWaitingRows();
    rows = sink.rows;
  }
  writer.Finish();
  if (options.out != kStandardStream)
    LogProgress(absl::StrCat("=> wrote ", rows, rows == 1 ? " row to " : " rows to ",
                             options.out.string()));
}

}  // namespace

void Predict(NliOptions nli, const PredictOptions& options, const RunOptions& run,
             c10::Device device) {
  CheckPrediction(options, nli);
  AnswerWriter writer(options.out, options.predict);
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
