#include "trainers/text/text_score.h"

#include <algorithm>
#include <climits>
#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "distributed/base/printable.h"
#include "models/io/json.h"
#include "trainers/text/nli_options.h"

namespace lockstep {

namespace {

int64_t OutputsKept(const Target& target) {
  return std::min(std::ssize(target.Outputs()), kMostClassesKept);
}

}  // namespace

std::vector<int64_t> LabelledRows(const PairSet& set) {
  std::vector<int64_t> rows;
  for (int64_t row = 0; row < std::ssize(set.rows); ++row) {
    if (set.rows[row].has_label()) rows.push_back(row);
  }
  return rows;
}

at::Tensor TextScore::LabelsOf(const PairSet& set, const Target& target,
                               std::span<const int64_t> rows) {
  std::vector<ParsedLabel> labels;
  for (const int64_t row : rows) {
    const Pair& pair = set.rows[row];
    labels.push_back(pair.has_label() ? target.Parse(pair.label_number(), set.classes)
                                      : ParsedLabel());
  }
  return target.Stack(labels);
}

at::Tensor TextScore::Keep(const PairSet& set, const Target& target, std::span<const int64_t> rows,
                           const at::Tensor& outputs) {
  const auto [highest, numbers] = outputs.topk(OutputsKept(target), 1);
  return at::cat({highest, numbers, target.Records(outputs, LabelsOf(set, target, rows))}, 1);
}

at::Tensor TextScore::RecordsIn(const PairSet& set, const Target& target, const at::Tensor& kept) {
  return kept.slice(1, 2 * OutputsKept(target))
      .index_select(0, at::tensor(LabelledRows(set), at::kLong));
}

TextScore::TextScore(const PairSet& set, std::shared_ptr<Target> target, const at::Tensor& kept,
                     std::vector<bool> truncated)
    : set_(set),
      target_(std::move(target)),
      outputs_(std::ssize(target_->Outputs())),
      highest_(kept.slice(1, 0, 2 * OutputsKept(*target_)).contiguous()),
      truncated_(std::move(truncated)),
      labelled_(LabelledRows(set)),
      scores_(target_->Score(RecordsIn(set, *target_, kept))) {
  truncated_.resize(set.rows.size());
}

std::vector<double> TextScore::OutputsOf(size_t row) const {
  const size_t kept = highest_.size(1) / 2;
  const double* const highest = highest_.const_data_ptr<double>() + row * 2 * kept;
  std::vector<double> outputs(outputs_, -INFINITY);
  for (size_t i = 0; i < kept; ++i) outputs[static_cast<size_t>(highest[kept + i])] = highest[i];
  return outputs;
}

std::string TextScore::Text() const {
  if (count() > 0) return absl::StrCat(Printable(name()), " ", scores_.summary, scores_.details);
  return absl::StrCat(Printable(name()), ": ", set_.rows.size(),
                      " rows predicted; none has a gold label");
}

Value::Dict TextScore::Fields(const std::string& best_by) const {
  Value::Dict fields = {
      {"name", name()}, {"count", count()}, {"truncated", std::ranges::count(truncated_, true)}};
  std::ranges::move(scores_.Fields(best_by), std::back_inserter(fields));
  return fields;
}

Html TextScore::Examples() const {
  if (count() == 0) return {};
  Html html = Html::Element("h2", absl::StrCat(name(), ": ", scores_.summary)) + scores_.tables;
  if (scores_.mistakes.empty()) return html;
  using Cells = std::vector<std::string>;
  const bool single = set_.rows[0].hypothesis().empty();
  std::vector<Cells> table = {single ? Cells{"text"} : Cells{"premise", "hypothesis"}};
  table[0].insert(table[0].end(), {"gold", "predicted"});
  for (const Mistake& mistake : scores_.mistakes) {
    const Pair& pair = set_.rows[labelled_[mistake.record]];
    Cells& cells = table.emplace_back(1, std::string(pair.premise()));
    if (!single) cells.emplace_back(pair.hypothesis());
    cells.insert(cells.end(), {mistake.label, mistake.predicted});
  }
  return html + Html::Element("h3", scores_.mistakes_heading) + Html::Table(table);
}

std::string TextScore::WarningAboutOrder(const TextHead& head) const {
  if (head.classes.empty() || head.scheme.has_two_way_words() || head.model_classes.empty())
    return "";
  // The margin is beyond what chance gives a model that guesses.
  double most = value() * count() + std::max(0.15 * count(), 2.5 * std::sqrt(count()));
  std::vector<std::string> best;
  for (std::vector<Label> meant = head.classes; std::ranges::next_permutation(meant).found;) {
    const auto correct = static_cast<double>(std::ranges::count_if(labelled_, [&](int64_t row) {
      return Agree(set_.rows[row].label, meant[target_->Decide(OutputsOf(row)).output]);
    }));
    if (!(correct > most)) continue;
    most = correct;
    best.resize(meant.size());
    for (size_t i = 0; i < meant.size(); ++i) best[head.model_classes[i]] = NameOf(meant[i]);
  }
  if (best.empty()) return "";
  return absl::StrFormat(
      "%s would score %.1f%% and not %.1f%% with --model_labels=%s; if the model's names are "
      "right, check the data's --label_order",
      name(), 100.0 * most / count(), 100 * value(), absl::StrJoin(best, ","));
}

void TextScore::WritePredictions(
    const std::vector<TextScore>& scores,
    const std::function<void(const std::string&, std::string_view)>& write) {
  Value::Dict all_results;
  for (const TextScore& score : scores) {
    std::string lines;
    for (size_t row = 0; row < score.set_.rows.size(); ++row) {
      const std::vector<double> outputs = score.OutputsOf(row);
      const Value logits = score.outputs_ <= kMostClassesKept
                               ? Value::List(outputs.begin(), outputs.end())
                               : Value();
      absl::StrAppend(&lines, "{\"uid\":", score.set_.rows[row].id(),
                      ",\"logits\":", ToJson(logits),
                      ",\"predicted_label\":", ToJson(score.target_->PredictedLabel(outputs)),
                      ",\"truncated\":", score.truncated_[row] ? "true" : "false", "}\n");
    }
    write(score.name() + ".jsonl", lines);
    Value::Dict results = score.scores_.results;
    results.emplace_back("total_count", score.count());
    all_results.emplace_back(score.name(), results);
  }
  write(kResultsFile, ToJson(all_results, 2) + "\n");
}

std::string EvaluationTag(int64_t epoch, int64_t step, const std::vector<TextScore>& scores) {
  std::string tag = absl::StrCat("e(", epoch, ")|i(", step, ")");
  for (const TextScore& score : scores) {
    const std::string part =
        absl::StrCat("|", score.name(), "#(", ToJson(std::round(score.value() * 1e4) / 1e4), ")");
    if (score.count() > 0 && tag.size() + part.size() <= NAME_MAX) tag += part;
  }
  return tag;
}

}  // namespace lockstep
