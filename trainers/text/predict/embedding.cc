#include "trainers/text/predict/embedding.h"

#include <torch/types.h>

#include <functional>
#include <utility>

#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/base/progress_bar.h"
#include "models/io/output.h"
#include "models/text/families/families.h"
#include "models/weights/npy.h"
#include "models/weights/state_dict.h"
#include "trainers/data/text/text_rows.h"
#include "trainers/text/predict/batch_scorer.h"
#include "trainers/text/predict/inference_model.h"
#include "trainers/text/script_checkpoint.h"
#include "trainers/text/text_head.h"
#include "trainers/text/text_model.h"

namespace lockstep {
namespace {

// Hands on the texts of a table, some at a time.
class TextBatches final : public RowSink {
 public:
  using Use = std::function<void(const std::vector<std::string>&)>;

  // Returns the lines that are no rows. If the user has `named` a column, it must be there.
  static SkippedLines Read(const std::filesystem::path& path, const PairFormat& format,
                           const std::string& named, const Use& use) {
    TextBatches sink(named, use);
    const SkippedLines skipped =
        WhileUsing(path.string(), [&] { return ReadRows(path, format, sink); });
    use(sink.texts_);
    return skipped;
  }

  bool wants_cells() const override { return true; }  // A row with no text then keeps its place.

  void NoteColumns(const std::vector<std::string>& names,
                   const std::vector<std::string>& /*values*/,
                   const std::optional<PairColumns>& found) override {
    if (found) RequireColumn(named_, names, found->premise);
  }

  void Add(TextRow& row, std::string_view /*place*/, SkippedLines& /*skipped*/) override {
    constexpr size_t kMostTexts = 2048, kMostBytes = 1 << 18;
    bytes_ += texts_.emplace_back(row.premise).size();
    if (texts_.size() < kMostTexts && bytes_ < kMostBytes) return;
    use_(std::exchange(texts_, {}));
    bytes_ = 0;
  }

 private:
  TextBatches(std::string named, Use use) : named_(std::move(named)), use_(std::move(use)) {}

  std::string named_;
  Use use_;
  std::vector<std::string> texts_;
  size_t bytes_ = 0;
};

ModelFolder OpenPlainModel(FoundModel found) {
  if (found.files->Find("modules.json")) {
    throw InputError(found.name,
                     " is a model of sentence-transformers, whose modules.json is not supported; "
                     "use that library, or a model that was fine-tuned from it");
  }
  return ModelFolder::Open(std::move(found));
}

}  // namespace

void EmbedTexts(FoundModel found, NliOptions text, const EmbedOptions& options,
                const RunOptions& run, c10::Device device) {
  if (!text.format.columns.hypothesis.empty() ||
      (!text.format.columns.premise.empty() && !text.format.columns.single_text))
    throw InputError("embed takes one text a row; name its column with --text_column");

  Output output({options.out}, text.overwrite, {options.data});
  ModelFolder folder = OpenPlainModel(std::move(found));
  const TextConfig config = ReadTextConfig(folder.config);
  text.format.columns.single_text = true;
  if (!text.max_length_was_given) text.max_length = LongestInput(folder, config);
  if (const std::optional<SavedTask> saved = SavedTaskOf(folder)) UseAsTrained(*saved, text);
  const Tokenizer tokenizer = OpenTokenizer(text, folder, config);

  const auto read =
      std::bind_front(TextBatches::Read, options.data, text.format, text.named_columns.premise);
  int64_t rows = 0;
  const SkippedLines skipped = read([&](const auto& texts) { rows += std::ssize(texts); });
  if (rows == 0) throw InputError("cannot use ", options.data.string(), ": it has no rows");
  if (!skipped.Warning().empty()) LogWarning(options.data.string() + " " + skipped.Warning());

  TextClassifier model(config, /*classes=*/0);
  LoadEncoder(folder, model, run, device);

  AtomicFile& file = output.Open(options.out);
  ProgressBar bar("embedding texts", rows);
  const PairTemplate& layout = tokenizer.pair_template();
  int64_t done = 0, truncated = 0;
  read([&](const std::vector<std::string>& texts) {
    if (texts.empty()) return;
    std::vector<std::vector<Token>> sequences;
    for (const std::string& each : texts) {
      const TokenIds ids = tokenizer.Encode(each);
      truncated += std::ssize(ids) + layout.special_tokens_of_single() > text.max_length ? 1 : 0;
      sequences.push_back(layout.Single(ids, text.max_length));
    }

    const std::vector<double> features = ScoreInBatches(model, {sequences.begin(), sequences.end()},
                                                        run.eval_precision, options.batch_size);
    if (done == 0) file.Write(NpyHeader(rows, std::ssize(features) / std::ssize(texts)));
    file.Write(Store(at::tensor(features).to(at::kFloat)).bytes());
    done += std::ssize(texts);
    bar.Advance(std::ssize(texts));
  });
  if (done != rows)
    throw InputError(options.data.string(), " changed while it was read; try again");
  output.Commit();

  if (truncated > 0)
    LogWarning(absl::StrCat(truncated, " of the ", rows, " texts are truncated to ",
                            text.max_length, " tokens"));
  LogProgress(absl::StrCat("=> wrote the features of ", rows, " texts to ", options.out.string()));
}

}  // namespace lockstep
