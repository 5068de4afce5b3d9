#include "trainers/quantization/compare_texts.h"

#include <span>

#include "absl/strings/str_cat.h"
#include "distributed/base/log.h"
#include "distributed/base/progress_bar.h"
#include "models/text/export/text_onnx.h"
#include "trainers/data/text/pair_reader.h"
#include "trainers/data/text/sentence_reader.h"
#include "trainers/data/text/set_classes.h"
#include "trainers/quantization/agreement.h"
#include "trainers/text/embedder/set_scores.h"
#include "trainers/text/predict/answerer.h"
#include "trainers/text/sentences/sentence_model.h"
#include "trainers/text/text_score.h"

namespace lockstep {
namespace {

constexpr size_t kRowsAtOnce = 2048;

// Returns the outputs of all rows. `outputs_of` maps some of them to theirs.
template <typename Row>
at::Tensor InParts(const std::vector<Row>& rows, Precision precision, const auto& outputs_of) {
  std::vector<at::Tensor> parts;
  ProgressBar bar(absl::StrCat("scoring in ", NameOf(precision)), std::ssize(rows));
  for (size_t first = 0; first < rows.size(); first += kRowsAtOnce) {
    parts.push_back(
        outputs_of(std::span(rows).subspan(first, std::min(kRowsAtOnce, rows.size() - first))));
    bar.Advance(parts.back().size(0));
  }
  return at::cat(parts).to(at::kDouble);
}

void LogScore(Precision precision, const std::string& score) {
  LogProgress(absl::StrCat("=> in ", NameOf(precision), ": ", score));
}

PairSet ReadTable(const std::filesystem::path& table, const Answerer& answerer) {
  PairFormat format = answerer.format();
  const LabelScheme& scheme = answerer.head().scheme;
  format.scheme.is_surely_single = true;  // The model has taken its labels so.
  PairSet set = ReadPairs(table, format);
  if (scheme.kind != TargetKind::kNli && scheme.has_one_class_a_row())
    Renumber(set, scheme.classes);
  LogProgress(absl::StrCat("=> ", set.path, " gives ", set.reading));
  for (const std::string& warning : set.warnings) LogWarning(set.path + " " + warning);
  return set;
}

}  // namespace

void CompareClassifierInInt8(NliOptions options, const std::filesystem::path& table) {
  const PredictOptions predict{.predict = table};
  CheckPrediction(predict, options);
  Answerer answerer(options, predict, {}, c10::kCPU);
  const PairSet set = ReadTable(table, answerer);
  const std::shared_ptr<Target> target = answerer.head().MakeTarget(set.two_way);
  const std::vector<int64_t> labelled = LabelledRows(set);
  const at::Tensor labels =
      WhileUsing(set.path, [&] { return TextScore::LabelsOf(set, *target, labelled); });
  std::vector<Question> questions;
  for (const Pair& row : set.rows)
    questions.push_back({std::string(row.premise()), std::string(row.hypothesis())});

  const auto run = [&](Precision precision) {
    const EvalMode mode(precision);
    if (precision == Precision::kInt8) RoundWordsAsExported(answerer.network());
    at::Tensor logits =
        InParts(questions, precision, [&](auto some) { return answerer.Logits(some, mode); });
    if (!labelled.empty())
      LogScore(precision,
               target->Score(target->Records(logits.index_select(0, at::tensor(labelled)), labels))
                   .summary);
    return logits;
  };
  const at::Tensor before = run(Precision::kFloat32), after = run(Precision::kInt8);
  LogChangedAnswers(*target, before, after);
}

void CompareEncoderInInt8(const SentenceFolder& model, const NliOptions& options,
                          const std::filesystem::path& table) {
  TextPool pool;
  const SentenceSet set =
      ReadSentences({table.string(), table}, {.table = options.format, .is_evaluated = true}, pool);
  LogProgress(absl::StrCat("=> ", set.name, " has ", set.Describe(), "; it gives ", set.reading));
  for (const std::string& warning : set.warnings) LogWarning(set.name + " " + warning);
  std::vector<std::string> texts;
  for (int32_t number = 0; number < pool.size(); ++number) texts.push_back(pool[number]);
  auto scored = set.kind == RowKind::kSentences ? std::nullopt : std::optional<ScoredSet>(set);
  if (scored && !scored->can_be_scored()) scored.reset();

  const auto run = [&](Precision precision) {
    SentenceModel encoder(model, {options.GivenMaxLength()}, std::nullopt,
                          {.eval_precision = precision}, c10::kCPU);
    if (precision == Precision::kInt8) RoundWordsAsExported(encoder.network());
    const auto embed = [&](const std::string& prompt) {
      return InParts(texts, precision, [&](auto some) { return encoder.Embed(some, prompt); });
    };
    const std::string query = encoder.steps().QueryPrompt(),
                      document = encoder.steps().DocumentPrompt();
    at::Tensor all = embed(query);
    if (!scored) return all;

    const at::Tensor documents = scored->has_documents && document != query ? embed(document) : all;
    LogScore(precision,
             ReportOf(*scored, {all.index_select(0, at::tensor(scored->queries)),
                                documents.index_select(0, at::tensor(scored->documents))})
                 .line);
    return all;
  };
  const at::Tensor before = run(Precision::kFloat32), after = run(Precision::kInt8);
  LogCosines(before, after);
}

}  // namespace lockstep
