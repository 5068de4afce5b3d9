#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "distributed/base/input_error.h"
#include "models/ops/kernel_mode.h"
#include "models/repository/repository.h"
#include "trainers/cli/command_line.h"
#include "trainers/cli/flag_group.h"
#include "trainers/cli/label_flags.h"
#include "trainers/cli/text/prompt_flags.h"
#include "trainers/cli/trainer.h"
#include "trainers/data/text/pair_columns.h"
#include "trainers/data/text/sentence_layout.h"
#include "trainers/data/text/sentence_set.h"
#include "trainers/data/text/sources.h"
#include "trainers/engine/task.h"
#include "trainers/run/run_options.h"
#include "trainers/text/embedder/embedder_options.h"
#include "trainers/text/embedder/embedder_task.h"

lockstep::FlagGroup embedder_flags{
    .heading = "Model and data",
    .aliases = {{"b", "global_batch_size"},
                {"batch_size", "global_batch_size"},
                {"lr", "learning_rate"},
                {"premise_column", "anchor_column"},
                {"hypothesis_column", "positive_column"}},
    .defaults = {{"global_batch_size", "64"}},
    .demo_defaults = {{"global_batch_size", "16"},
                      {"learning_rate", "1e-3"},
                      {"epochs", "4"},
                      {"print_freq", "20"}},
    .stated_defaults = {{"learning_rate", "2e-5 at a hidden size of 768, and more below it"},
                        {"epochs", "1, or up to 10 for a small set"},
                        {"max_length", "the model's own"},
                        {"val_fraction", "without --eval_data, 0.1 and about 1000 rows at most"},
                        {"best_by", "spearman or ndcg, as the first validation set has"}},
    .common = {"data", "model", "eval_data", "test_data", "global_batch_size", "epochs",
               "learning_rate", "matryoshka_dims"},
    .included = {&table_flags, &prompt_flags}};
LOCKSTEP_FLAG(embedder_flags, std::string, data, "",
              "The training sets, as PATH,... or NAME:PATH,...: NLI rows, pairs with any hard "
              "negatives, scored pairs, labelled texts or plain sentences.",
              kPositional | kNamesData | kPerNode | kTrains);
LOCKSTEP_FLAG(embedder_flags, std::string, model, "",
              "The model to start from, by its name on the Hugging Face hub, or as a model's or a "
              "run's folder.",
              kNeedsData | kPerNode);
LOCKSTEP_FLAG(embedder_flags, std::string, eval_data, "",
              "The sets that choose the best model. Scored pairs are scored by similarity, and the "
              "other kinds by retrieval.",
              kNamesData | kPerNode | kFreeOnResume);
LOCKSTEP_FLAG(embedder_flags, std::string, test_data, "",
              "The sets that are scored once, at the end, with the chosen model.",
              kNeedsData | kPerNode | kFreeOnResume | kTrains);
LOCKSTEP_FLAG(embedder_flags, std::optional<double>, val_fraction, std::nullopt,
              "Hold out this share of each training set, and score on it.", kTrains);
LOCKSTEP_FLAG(embedder_flags, int64_t, split_seed, 0,
              "The seed that decides which rows are held out.", kTrains);
LOCKSTEP_FLAG(embedder_flags, std::string, data_kind, "auto",
              "What the training rows are, or with --evaluate the scored ones: nli, pairs, scored, "
              "labelled or sentences. auto tells it from the columns.");
LOCKSTEP_FLAG(embedder_flags, std::string, anchor_column, "",
              "The column that holds a pair's first text, by its name or its number from 0. By "
              "default it is detected.");
LOCKSTEP_FLAG(embedder_flags, std::string, positive_column, "",
              "The column that holds a pair's second text, by its name or its number from 0. By "
              "default it is detected.");
LOCKSTEP_FLAG(embedder_flags, std::string, negative_column, "",
              "The columns that hold hard negatives, as A,B,C. By default, those with names such "
              "as negative, negative_2 and hard_neg.",
              kOnce);
LOCKSTEP_FLAG(embedder_flags, std::string, text_column, "",
              "The column that holds each row's one text, in place of a pair, by its name or its "
              "number from 0.");
LOCKSTEP_FLAG(embedder_flags, std::string, label_order, "",
              "What NLI's labels 0, 1 and 2 mean in the data, such as c,e,n. By default e,n,c.");
LOCKSTEP_FLAG(embedder_flags, std::optional<int64_t>, max_length, std::nullopt,
              "The most tokens in a text, special ones included.");

lockstep::FlagGroup loss_flags{.heading = "Loss and optimisation", .traits = lockstep::kTrains};
LOCKSTEP_FLAG(loss_flags, double, scale, 20,
              "The cosines are multiplied by this, which is the inverse of a temperature.");
LOCKSTEP_FLAG(loss_flags, std::string, score_loss, "cosent",
              "The loss of scored pairs: cosent learns the order of the scores, and mse makes each "
              "cosine equal its score.");
LOCKSTEP_FLAG(
    embedder_flags, lockstep::NumberList, matryoshka_dims, {},
    "Also train and score the embeddings' first N values for each N, as in 256,128,64, so "
    "that they can be cut to those sizes.");
LOCKSTEP_FLAG(loss_flags, std::optional<bool>, cache_gradients, std::nullopt,
              "Keep the activations of only one mini-batch, and compute them twice. The result is "
              "the same. It is on if a rank has more than 16384 tokens in an update.",
              kFreeOnResume);
LOCKSTEP_FLAG(
    loss_flags, std::optional<int64_t>, mini_batch_tokens, std::nullopt,
    "About this many tokens pass through the model at once. By default 16384 on a GPU, and "
    "2048 on the CPU.",
    kFreeOnResume);
LOCKSTEP_FLAG(loss_flags, std::optional<int64_t>, epochs, std::nullopt,
              "Passes over the training sets.");
LOCKSTEP_FLAG(loss_flags, std::optional<double>, learning_rate, std::nullopt,
              "The peak learning rate.");
LOCKSTEP_FLAG(loss_flags, std::optional<int64_t>, warmup_steps, std::nullopt,
              "The updates over which the learning rate rises. By default, a tenth of all.");
LOCKSTEP_FLAG(loss_flags, double, weight_decay, 0.01, "AdamW's weight decay.");
LOCKSTEP_FLAG(loss_flags, double, max_grad_norm, 1,
              "If it is positive, the gradient's norm is clipped to it.");
LOCKSTEP_FLAG(loss_flags, std::optional<double>, dropout, std::nullopt,
              "The probability of all the model's dropout layers. By default, its config's.");
LOCKSTEP_FLAG(loss_flags, std::optional<int64_t>, eval_frequency, std::nullopt,
              "Evaluate every N updates. By default about ten times in a run, and from 20 to "
              "1000 updates apart.",
              kFreeOnResume);
LOCKSTEP_FLAG(loss_flags, std::string, best_by, "",
              "The score that chooses the best model: spearman, ndcg, mrr or recall.");
LOCKSTEP_FLAG(loss_flags, int64_t, patience, 0,
              "If it is positive, the run ends after this many evaluations in a row with no gain.",
              kFreeOnResume);

namespace lockstep {
namespace {

constexpr char kUsage[] = R"(Usage: embedder [FLAGS] DATA

Trains a sentence encoder, for search and similarity. It scores the starting
model first, and hands on no worse one. Without data, a demo runs. For example:

  embedder pairs.csv --model=sentence-transformers/all-MiniLM-L6-v2
  embedder snli.jsonl,mnli.jsonl --model=distilbert/distilbert-base-uncased \
      --eval_data=sts_dev.csv
  embedder --evaluate --model=runs/a --eval_data=sts_test.csv)";

SentenceFormat FormatFromFlags() {
  ColumnNames columns{absl::GetFlag(FLAGS_anchor_column), absl::GetFlag(FLAGS_positive_column),
                      absl::GetFlag(FLAGS_label_column)};
  const auto kind =
      FlagChoice<std::optional<RowKind>>(FLAGS_data_kind, {{"auto", std::nullopt},
                                                           {"nli", RowKind::kNli},
                                                           {"pairs", RowKind::kPairs},
                                                           {"scored", RowKind::kScored},
                                                           {"labelled", RowKind::kLabelled},
                                                           {"sentences", RowKind::kSentences}});
  const std::string text = absl::GetFlag(FLAGS_text_column),
                    negatives = absl::GetFlag(FLAGS_negative_column);
  const bool is_single = kind == RowKind::kLabelled || kind == RowKind::kSentences;
  const bool is_pair =
      (kind && !is_single) || !(columns.premise + columns.hypothesis + negatives).empty();
  if (is_pair && (is_single || !text.empty()))
    throw InputError(
        "--text_column, --data_kind and the columns of a pair disagree on whether a row has one "
        "text; keep one kind");
  if (!text.empty()) columns = {.premise = text, .label = columns.label, .single_text = true};
  return {.table = {.columns = columns,
                    .label_order = LabelsFlag(FLAGS_label_order),
                    .encoding = absl::GetFlag(FLAGS_encoding),
                    .header = absl::GetFlag(FLAGS_header)},
          .kind = kind || negatives.empty() ? kind : RowKind::kPairs,
          .negative_columns = absl::StrSplit(negatives, ',', absl::SkipEmpty())};
}

std::vector<int64_t> DimensionsFromFlags() {
  std::vector<int64_t> dimensions;
  for (const double number : absl::GetFlag(FLAGS_matryoshka_dims).numbers) {
    if (!(number >= 1 && number <= kLargestFlagValue) || number != std::floor(number))
      throw InputError("--matryoshka_dims has ", number,
                       "; each must be a whole number of at least 1");
    dimensions.push_back(static_cast<int64_t>(number));
  }
  return dimensions;
}

TaskFactory Prepare(CommandLine& flags, ProgramOptions& program) {
  RunOptions& run = program.run;
  run.checkpoint_layout = &kEmbedderLayout;
  run.task_files = {"best", "final"};
  run.autotunes_cudnn = false;  // DeBERTa-v2's convolution has a new shape in most batches.
  if (run.kernels != KernelMode::kAten) program.rank.cuda_error_advice = kKernelFaultAdvice;
  program.rank.memory_advice =
      "give --cache_gradients and a lower --mini_batch_tokens, which keep the batch, or use "
      "--precision=bf16";
  flags.NoteNoEffect({"single_label", "keep_checkpoints"}, "in embedder");

  const auto sources = [](const absl::Flag<std::string>& flag) {
    return ParseSources(absl::GetFlag(flag), ".");
  };
  EmbedderOptions options{
      .model = ModelOfRun(absl::GetFlag(FLAGS_model)),
      .sentences = PromptsFromFlags(flags),
      .dropout = FlagInRange(FLAGS_dropout, 0, 0.99),
      .data = sources(FLAGS_data),
      .eval_data = sources(FLAGS_eval_data),
      .test_data = sources(FLAGS_test_data),
      .format = FormatFromFlags(),
      .val_fraction = FlagInRange(FLAGS_val_fraction, 0, 0.99),
      .split_seed = FlagInRange(FLAGS_split_seed, 0, 1e18),
      .scale = PositiveFlag(FLAGS_scale),
      .scores_by_mse = FlagChoice<bool>(FLAGS_score_loss, {{"cosent", false}, {"mse", true}}),
      .matryoshka_dims = DimensionsFromFlags(),
      .cache_gradients = absl::GetFlag(FLAGS_cache_gradients),
      .mini_batch_tokens = FlagInRange(FLAGS_mini_batch_tokens, 1),
      .choices = {.learning_rate = FlagInRange(FLAGS_learning_rate, 0),
                  .epochs = FlagInRange(FLAGS_epochs, 1, 1e6),
                  .warmup_steps = FlagInRange(FLAGS_warmup_steps, 0).value_or(-1)},
      .weight_decay = FlagInRange(FLAGS_weight_decay, 0),
      .max_grad_norm = FlagInRange(FLAGS_max_grad_norm, 0),
      .eval_frequency = FlagInRange(FLAGS_eval_frequency, 1),
      .best_by = absl::GetFlag(FLAGS_best_by),
      .patience = FlagInRange(FLAGS_patience, 0)};
  options.sentences.max_length = absl::GetFlag(FLAGS_max_length);
  if (!options.best_by.empty())
    FlagChoice<bool>(FLAGS_best_by,
                     {{"spearman", true}, {"ndcg", true}, {"mrr", true}, {"recall", true}});
  if (run.global_batch_size < 2)
    throw InputError("--batch_size=1 leaves a row nothing to be compared with; give at least 2");
  if (!run.demo && (run.evaluate ? options.eval_data : options.data).empty())
    throw InputError(run.evaluate
                         ? "--evaluate needs --eval_data"
                         : "there is no training data; to only score a model, add --evaluate");
  return std::bind_front(MakeEmbedderTask, options);
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  return lockstep::RunTrainer(
      {"embedder", {lockstep::kUsage, {&embedder_flags, &loss_flags}}, lockstep::Prepare}, argc,
      argv);
}
