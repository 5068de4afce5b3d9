#include "trainers/audit/audit_texts.h"

#include <torch/types.h>

#include <algorithm>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/base/progress_bar.h"
#include "models/io/json.h"
#include "models/io/value.h"
#include "models/text/parts/packed_batch.h"
#include "models/text/sentence_folder.h"
#include "models/text/tokenizer/pair_template.h"
#include "trainers/data/text/pair_columns.h"
#include "trainers/data/text/pair_reader.h"
#include "trainers/data/text/pairs.h"
#include "trainers/data/text/set_classes.h"
#include "trainers/run/report/html.h"
#include "trainers/targets/class_names.h"
#include "trainers/targets/label_scheme.h"
#include "trainers/targets/target.h"
#include "trainers/text/sentences/sentence_model.h"
#include "trainers/text/sentences/sentence_tokenizer.h"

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

at::Tensor FeaturesOf(const PairSet& set, SentenceModel& model) {
  constexpr size_t kRowsAtOnce = 2048;
  const SentenceTokenizer& tokenizer = model.tokenizer();
  const std::string prompt = model.steps().Prompt("");
  std::vector<at::Tensor> parts;
  ProgressBar bar("embedding texts", std::ssize(set.rows));
  for (size_t first = 0; first < set.rows.size(); first += kRowsAtOnce) {
    std::vector<std::vector<Token>> sequences;
    for (const Pair& row : std::span(set.rows).subspan(first) | std::views::take(kRowsAtOnce)) {
      sequences.push_back(row.hypothesis().empty()
                              ? tokenizer.Encode(row.premise(), prompt).tokens
                              : tokenizer.EncodePair(row.premise(), row.hypothesis()));
    }
    parts.push_back(model.Embed(Sequences(sequences.begin(), sequences.end())));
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

  SentenceModel model(SentenceFolder::Open(std::move(found)), {text.GivenMaxLength()}, batch_size,
                      run, device);
  data.features = FeaturesOf(*set, model);
  data.show = [set](int64_t row) {
    const Pair& pair = set->rows[row];
    return Html::Element("div", pair.premise()) + Html::Element("div", pair.hypothesis());
  };
  return data;
}

}  // namespace lockstep
