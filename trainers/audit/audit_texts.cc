#include "trainers/audit/audit_texts.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/base/progress_bar.h"
#include "models/io/json.h"
#include "models/io/value.h"
#include "models/repository/repository.h"
#include "models/text/families/families.h"
#include "models/text/model_folder.h"
#include "models/text/parts/text_config.h"
#include "models/text/text_classifier.h"
#include "models/text/tokenizer/pair_template.h"
#include "models/text/tokenizer/tokenizer.h"
#include "trainers/audit/audited_rows.h"
#include "trainers/data/text/pair_columns.h"
#include "trainers/data/text/pair_reader.h"
#include "trainers/data/text/pairs.h"
#include "trainers/data/text/set_classes.h"
#include "trainers/data/text/token_table.h"
#include "trainers/run/report/html.h"
#include "trainers/run/run_options.h"
#include "trainers/targets/class_names.h"
#include "trainers/targets/label_scheme.h"
#include "trainers/targets/target.h"
#include "trainers/text/nli_options.h"
#include "trainers/text/predict/batch_scorer.h"
#include "trainers/text/predict/inference_model.h"
#include "trainers/text/text_model.h"

namespace lockstep {
namespace {

PairSet ReadTable(const std::filesystem::path& table, const PairFormat& format) {
  PairSet set = ReadPairs(table, format);
  RequireGroups(set, format);
  LogProgress(absl::StrCat("=> ", set.path, " gives ", set.reading));
  for (const std::string& warning : set.warnings) LogWarning(set.path + " " + warning);
  return set;
}

std::shared_ptr<Target> TargetFor(LabelScheme scheme, PairSet& set) {
  if (std::ranges::none_of(set.rows, &Pair::has_label)) return nullptr;
  if (scheme.finds_classes()) {
    if (scheme.has_one_class_a_row() && !scheme.is_surely_single) RefuseJoinedLabels(set.classes);
    scheme.classes = scheme.ClassesAmong(set.classes);
  }
  scheme.RequireUsableClasses();
  if (scheme.has_one_class_a_row()) Renumber(set, scheme.classes);
  return MakeTarget(scheme);
}

at::Tensor FeaturesOf(const PairSet& set, ModelFolder folder, NliOptions text,
                      const RunOptions& run, c10::Device device,
                      std::optional<int64_t> batch_size) {
  constexpr size_t kRowsAtOnce = 2048;
  const TextConfig config = ReadTextConfig(folder.config);
  if (!text.max_length_was_given) text.max_length = LongestInput(folder, config);
  const Tokenizer tokenizer = OpenTokenizer(text, folder, config);
  TextClassifier model(config, /*classes=*/0);
  LoadEncoder(folder, model, run, device);

  std::vector<at::Tensor> parts;
  ProgressBar bar("embedding texts", std::ssize(set.rows));
  for (size_t first = 0; first < set.rows.size(); first += kRowsAtOnce) {
    std::vector<std::vector<Token>> sequences;
    for (const Pair& row : std::span(set.rows).subspan(first) | std::views::take(kRowsAtOnce)) {
      int64_t whole_length = 0;
      sequences.push_back(
          EncodeRow(tokenizer, row, text.max_length, config.vocab_size, whole_length));
    }
    const std::vector<double> values =
        ScoreInBatches(model, {sequences.begin(), sequences.end()}, run.eval_precision, batch_size);
    parts.push_back(at::tensor(values).to(at::kFloat).view({std::ssize(sequences), -1}));
    bar.Advance(std::ssize(sequences));
  }
  return at::cat(parts);
}

}  // namespace

AuditedRows TextsToAudit(FoundModel found, NliOptions text, const std::filesystem::path& table,
                         const RunOptions& run, c10::Device device,
                         std::optional<int64_t> batch_size) {
  PairFormat& format = text.format;
  if (format.scheme.kind == TargetKind::kNli)
    format.scheme = {.kind = TargetKind::kClasses,
                     .is_surely_single = format.scheme.is_surely_single};
  format.columns.single_text |= format.columns.premise.empty() && format.columns.hypothesis.empty();
  const auto set = std::make_shared<PairSet>(ReadTable(table, format));

  AuditedRows data{.columns = {"id", "text"}, .target = TargetFor(format.scheme, *set)};
  if (!format.columns.single_text) data.columns.emplace_back("text_pair");
  for (const Pair& pair : set->rows) {
    AuditedRows::Row& row = data.rows.emplace_back(Value::List{
        RequireJson(pair.id()), std::string(pair.premise()), std::string(pair.hypothesis())});
    row.cells.resize(data.columns.size());
    row.group = pair.group;
    if (!pair.has_label()) continue;
    row.label = set->classes.empty() ? absl::StrCat(pair.target)
                                     : set->classes[static_cast<size_t>(pair.target)];
    row.parsed =
        WhileUsing(set->path, [&] { return data.target->Parse(pair.target, set->classes); });
  }

  data.features =
      FeaturesOf(*set, ModelFolder::Open(std::move(found)), text, run, device, batch_size);
  data.show = [set](int64_t row) {
    const Pair& pair = set->rows[row];
    return Html::Element("div", pair.premise()) + Html::Element("div", pair.hypothesis());
  };
  return data;
}

}  // namespace lockstep
