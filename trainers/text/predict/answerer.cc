#include "trainers/text/predict/answerer.h"

#include <ATen/Parallel.h>

#include <algorithm>

#include "absl/strings/str_join.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/base/printable.h"
#include "models/text/families/families.h"
#include "trainers/engine/precision.h"
#include "trainers/text/predict/batch_scorer.h"
#include "trainers/text/predict/inference_model.h"
#include "trainers/text/predict/windows.h"

namespace lockstep {
namespace {

// Takes the task, the columns and the length from the model where no flag has set them, and returns
// the model's own head.
TextHead HeadAsTrained(NliOptions& nli, const PredictOptions& options, const ModelFolder& model,
                       const TextConfig& config) {
  PairFormat& format = nli.format;
  const bool was_single = format.columns.single_text;
  if (const std::optional<SavedTask> saved = UseForInference(model, config, nli)) {
    const bool is_single = options.predict.empty() ? was_single : format.columns.single_text;
    if (options.zero_shot.empty() && saved->scheme.kind != TargetKind::kNli &&
        is_single != saved->has_single_text()) {
      throw InputError(model.name, " was trained on ",
                       is_single ? "pairs; give a premise and a hypothesis"
                                 : "single texts; use --text or --text_column");
    }
  } else if (!nli.task_was_given) {
    format.scheme.kind = KindOf(model);
  }

  format.scheme.has_sigmoid =
      !nli.task_was_given && model.config.Or("problem_type", "").AsString() != "regression";
  std::vector<std::string> warnings;
  const TextHead head = ChooseHead(nli, model, std::nullopt, warnings);
  const bool is_nli = head.scheme.kind == TargetKind::kNli;
  if (!options.zero_shot.empty() && !is_nli) {
    throw InputError("--zero_shot needs a model with an entailment class, and ", model.name,
                     " has [", absl::StrJoin(head.Names(), ", "),
                     "]; use an NLI model such as cross-encoder/nli-deberta-v3-small, or give the "
                     "order of this one's NLI classes with --model_labels");
  }
  if (options.zero_shot.empty() && is_nli && format.columns.single_text)
    throw InputError(model.name,
                     " is an NLI model; give it a premise and a hypothesis, or score one text with "
                     "--zero_shot=A,B,C");
  if (head.Names()[0] == "LABEL_0")
    warnings.push_back(model.name +
                       " does not name its classes; name them with --labels, or with "
                       "--model_labels if they are NLI's");
  for (const std::string& warning : warnings) LogWarning(warning);
  return head;
}

}  // namespace

Answerer::Answerer(NliOptions nli, PredictOptions options, const RunOptions& run,
                   c10::Device device)
    : nli_(std::move(nli)),
      options_(std::move(options)),
      mode_(run.eval_precision),
      folder_(OpenModel(nli_)),
      config_(ReadTextConfig(folder_.config)),
      head_(HeadAsTrained(nli_, options_, folder_, config_)),
      tokenizer_(OpenTokenizer(nli_.max_length, folder_, config_)),
      rule_(head_, options_),
      model_(config_, rule_.outputs()),
      pool_(at::get_num_threads()) {
  const int64_t room = nli_.max_length - tokenizer_.special_tokens();
  for (const std::string& candidate : options_.zero_shot) {
    if (std::ssize(candidates_.emplace_back(tokenizer_.Encode(options_.Hypothesis(candidate)))) <
        room)
      continue;
    throw InputError("the hypothesis for ", Excerpt(candidate),
                     " leaves no room for a text in --max_length=", nli_.max_length,
                     "; shorten it, or raise that");
  }
  if (options_.windows && options_.window_overlap > room / 2)
    throw InputError("--window_overlap=", *options_.window_overlap,
                     " is more than half of a window; it must be at most ", room / 2);

  WhileUsing("the weights of " + WeightsName(nli_, folder_),
             [&] { model_.LoadPretrained(folder_.tensors, head_.model_classes); });
  folder_.tensors.clear();
  // Standard output may be where the answers go.
  PlaceForInference(model_, run, device, /*logs=*/options_.out != kStandardStream);
}

std::vector<std::string> Answerer::Columns() const {
  std::vector<std::string> columns = rule_.Columns();
  columns.emplace_back("truncated");
  if (options_.windows) columns.insert(columns.end(), {"window", "windows", "window_text"});
  return columns;
}

Answerer::Encoded Answerer::Encode(const Question& question) const {
  if (question.premise.empty()) return {};
  const PairTemplate& layout = tokenizer_.pair_template();
  // A reranker's passage comes second. Its query is in every window.
  const bool cuts_second =
      options_.windows && head_.scheme.kind != TargetKind::kNli &&
      (options_.second_is_passage || question.hypothesis.size() > question.premise.size());
  const std::string& long_text = cuts_second ? question.hypothesis : question.premise;
  std::vector<TokenIds> own;
  if (!question.hypothesis.empty())
    own.push_back(tokenizer_.Encode(cuts_second ? question.premise : question.hypothesis));
  const std::vector<TokenIds>& hypotheses = candidates_.empty() ? own : candidates_;
  const int64_t room = nli_.max_length - (hypotheses.empty() ? layout.special_tokens_of_single()
                                                             : layout.special_tokens());

  Encoded encoded{.windows = {long_text}};
  if (options_.windows) {
    int64_t taken = 0;
    for (const TokenIds& hypothesis : hypotheses) taken = std::max(taken, std::ssize(hypothesis));
    // Truncation gives a long hypothesis half of the room, and leaves a candidate whole.
    const int64_t left = room - (candidates_.empty() ? std::min(taken, (room + 1) / 2) : taken);
    encoded.windows = SplitIntoWindows(
        long_text, left, std::min(left / 2, options_.window_overlap.value_or(left / 4)),
        [&](std::string_view text) { return std::ssize(tokenizer_.Encode(text)); });
  }
  for (const std::string_view window : encoded.windows) {
    const TokenIds premise = tokenizer_.Encode(window);
    if (hypotheses.empty()) {
      encoded.truncated |= std::ssize(premise) > room;
      encoded.sequences.push_back(layout.Single(premise, nli_.max_length));
    }
    for (const TokenIds& hypothesis : hypotheses) {
      encoded.truncated |= std::ssize(premise) + std::ssize(hypothesis) > room;
      const int64_t kept = candidates_.empty()
                               ? std::ssize(premise)
                               : std::min(std::ssize(premise), room - std::ssize(hypothesis));
      const TokenIds cut(premise.begin(), premise.begin() + kept);
      encoded.sequences.push_back(layout.Join(cuts_second ? hypothesis : cut,
                                              cuts_second ? cut : hypothesis, nli_.max_length));
    }
  }
  return encoded;
}

std::vector<Answerer::Encoded> Answerer::EncodeAll(std::span<const Question> questions) {
  std::vector<Encoded> encoded(questions.size());
  pool_.Wait(pool_.Submit(std::ssize(questions),
                          [&](int64_t i, int) { encoded[i] = Encode(questions[i]); }));
  return encoded;
}

at::Tensor Answerer::Score(const std::vector<Encoded>& encoded, const EvalMode& mode) {
  Sequences sequences;
  for (const Encoded& each : encoded)
    sequences.insert(sequences.end(), each.sequences.begin(), each.sequences.end());
  return sequences.empty() ? at::empty(0, at::kDouble)
                           : ScoreInBatches(model_, sequences, mode, options_.batch_size);
}

std::vector<Value::List> Answerer::Answer(std::span<const Question> questions) {
  const std::vector<Encoded> encoded = EncodeAll(questions);
  const at::Tensor logits = Score(encoded, mode_);

  std::vector<Value::List> answers;
  std::span left(logits.const_data_ptr<double>(), logits.numel());
  for (const Encoded& each : encoded) {
    if (each.sequences.empty()) {
      answers.emplace_back(Columns().size());
      continue;
    }
    const size_t count = each.sequences.size() * rule_.outputs();
    auto [cells, window] = rule_.Apply(left.first(count));
    left = left.subspan(count);
    cells.emplace_back(each.truncated);
    if (options_.windows)
      cells.insert(cells.end(), {static_cast<int64_t>(window + 1), std::ssize(each.windows),
                                 std::string(each.windows[window])});
    answers.push_back(std::move(cells));
    truncated_ += each.truncated ? 1 : 0;
  }
  questions_ += std::ssize(questions);
  return answers;
}

void Answerer::WarnOfTruncation() const {
  if (truncated_ == 0) return;
  const int64_t most = LongestInput(folder_, config_);
  LogWarning(absl::StrCat(
      questions_ == 1 ? "the input is"
                      : absl::StrCat(truncated_, " of the ", questions_,
                                     truncated_ == 1 ? " rows is" : " rows are"),
      " truncated to ", nli_.max_length, " tokens",
      nli_.max_length < most && !nli_.max_length_was_given ? ", as in training" : "",
      nli_.max_length < most ? absl::StrCat("; this model takes up to --max_length=", most) : "",
      options_.windows ? "" : "; --windows reads all of a long text"));
}

}  // namespace lockstep
