#include "trainers/text/nli_score.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <map>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "distributed/base/printable.h"
#include "models/io/atomic_file.h"
#include "models/io/json.h"

namespace lockstep {

NliHead::NliHead(bool two_way)
    : classes(two_way ? std::vector{Label::kEntailment, Label::kNotEntailment}
                      : std::vector{Label::kEntailment, Label::kNeutral, Label::kContradiction}) {}

NliHead::NliHead(const std::vector<Label>& labels) : NliHead(labels.size() == 2) {
  for (const Label label : classes)
    model_classes.push_back(std::ranges::find(labels, label) - labels.begin());
}

std::vector<std::string> NliHead::Names() const {
  std::vector<std::string> names;
  for (const Label label : classes) names.push_back(NameOf(label));
  return names;
}

NliScore::NliScore(const PairSet& set, std::vector<Label> classes, std::vector<double> logits,
                   std::vector<bool> truncated)
    : set_(&set),
      classes_(std::move(classes)),
      logits_(std::move(logits)),
      truncated_(std::move(truncated)),
      compared_(NliHead(set.two_way || classes_.size() == 2).classes),
      confusion_(compared_.size(), std::vector<int64_t>(compared_.size())) {
  truncated_.resize(set.rows.size());
  const auto position = [&](Label label) {
    return std::ranges::find(compared_, compared_.size() == 2 ? Merged(label) : label) -
           compared_.begin();
  };
  for (size_t row = 0; row < set.rows.size(); ++row) {
    const Label gold = set.rows[row].label;
    if (gold == Label::kNone) continue;
    ++confusion_[position(gold)][position(Predicted(row))];
    ++count_;
    correct_ += Agree(gold, Predicted(row)) ? 1 : 0;
  }
}

Label NliScore::Predicted(size_t row) const {
  const auto first = logits_.begin() + row * classes_.size();
  return classes_[std::max_element(first, first + classes_.size()) - first];
}

std::string NliScore::Text() const {
  if (count_ == 0)
    return absl::StrCat(Printable(name()), ": ", set_->rows.size(),
                        " rows predicted; none has a gold label");
  std::string text = absl::StrFormat("%s Acc: %.4f (%d of %d)\n  %-17s", Printable(name()),
                                     accuracy(), correct_, count_, "gold \\ predicted");
  for (const Label label : compared_) absl::StrAppendFormat(&text, "%15s", NameOf(label));
  for (size_t gold = 0; gold < compared_.size(); ++gold) {
    absl::StrAppendFormat(&text, "\n  %-17s", NameOf(compared_[gold]));
    for (const int64_t count : confusion_[gold]) absl::StrAppendFormat(&text, "%15d", count);
  }
  return text;
}

Value::Dict NliScore::Fields() const {
  Value::List labels;
  Value::List confusion;
  for (size_t gold = 0; gold < compared_.size(); ++gold) {
    labels.emplace_back(NameOf(compared_[gold]));
    confusion.emplace_back(Value::List(confusion_[gold].begin(), confusion_[gold].end()));
  }
  return {{"name", name()},           {"count", count_},
          {"top1", 100 * accuracy()}, {"truncated", std::ranges::count(truncated_, true)},
          {"labels", labels},         {"confusion", confusion}};
}

std::string NliScore::WarningAboutOrder(const std::vector<int64_t>& model_classes) const {
  if (model_classes.empty()) return "";
  // Beyond what chance gives a model that guesses.
  int64_t most = correct_ + static_cast<int64_t>(std::max(0.15 * count_, 2.5 * std::sqrt(count_)));
  std::vector<std::string> best;
  for (std::vector<Label> meant = classes_; std::ranges::next_permutation(meant).found;) {
    const int64_t correct = NliScore(*set_, meant, logits_).correct_;
    if (correct <= most) continue;
    most = correct;
    best.resize(meant.size());
    for (size_t i = 0; i < meant.size(); ++i) best[model_classes[i]] = NameOf(meant[i]);
  }
  if (best.empty()) return "";
  return absl::StrFormat(
      "%s would score %.1f%% and not %.1f%% with --model_labels=%s; if the model's names are "
      "right, check the data's --label_order",
      name(), 100.0 * most / count_, 100 * accuracy(), absl::StrJoin(best, ","));
}

double NliScore::Confidence(size_t row) const {
  const auto logits = std::span(logits_).subspan(row * classes_.size(), classes_.size());
  double total = 0;
  for (const double logit : logits) total += std::exp(logit - std::ranges::max(logits));
  return 1 / total;
}

Html NliScore::Examples() const {
  constexpr size_t kMistakesShown = 10;
  if (count_ == 0) return {};
  std::vector<std::vector<std::string>> matrix = {{"gold \\ predicted"}};
  for (size_t gold = 0; gold < compared_.size(); ++gold) {
    matrix[0].push_back(NameOf(compared_[gold]));
    matrix.push_back({NameOf(compared_[gold])});
    for (const int64_t count : confusion_[gold]) matrix.back().push_back(std::to_string(count));
  }
  std::multimap<double, size_t, std::greater<>> surest;
  for (size_t row = 0; row < set_->rows.size(); ++row) {
    const Label gold = set_->rows[row].label;
    if (gold == Label::kNone || Agree(gold, Predicted(row)) || !std::isfinite(Confidence(row)))
      continue;
    surest.emplace(Confidence(row), row);
    if (surest.size() > kMistakesShown) surest.erase(std::prev(surest.end()));
  }
  std::vector<std::vector<std::string>> mistakes = {
      {"premise", "hypothesis", "gold", "predicted", "confidence"}};
  for (const auto& [confidence, row] : surest) {
    const Pair& pair = set_->rows[row];
    mistakes.push_back({std::string(pair.premise()), std::string(pair.hypothesis()),
                        NameOf(pair.label), NameOf(Predicted(row)),
                        absl::StrFormat("%.1f%%", 100 * confidence)});
  }
  Html html =
      Html::Element("h2", absl::StrFormat("%s: %.2f%% of %d", name(), 100 * accuracy(), count_)) +
      Html::Table(matrix);
  if (!surest.empty())
    html += Html::Element("h3", "The most confident mistakes") + Html::Table(mistakes);
  return html;
}

void NliScore::WritePredictions(const std::vector<NliScore>& scores,
                                const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  Value::Dict results;
  for (const NliScore& score : scores) {
    std::string lines;
    for (size_t row = 0; row < score.set_->rows.size(); ++row) {
      const auto first = score.logits_.begin() + row * score.classes_.size();
      const Label label = score.Predicted(row);
      absl::StrAppend(&lines, "{\"uid\":", score.set_->rows[row].id(),
                      ",\"logits\":", ToJson(Value::List(first, first + score.classes_.size())),
                      ",\"predicted_label\":\"",
                      NameOf(label).substr(0, label == Label::kNotEntailment ? 99 : 1),
                      "\",\"truncated\":", score.truncated_[row] ? "true" : "false", "}\n");
    }
    WriteAtomically(folder / (score.name() + ".jsonl"), lines);
    results.emplace_back(score.name(), Value::Dict{{"acc", score.accuracy()},
                                                   {"correct_count", score.correct_},
                                                   {"total_count", score.count_}});
  }
  WriteAtomically(folder / "results_dict.json", ToJson(results, 2) + "\n");
}

std::string EvaluationTag(int64_t epoch, int64_t step, const std::vector<NliScore>& scores) {
  std::string tag = absl::StrCat("e(", epoch, ")|i(", step, ")");
  for (const NliScore& score : scores) {
    const std::string part = absl::StrCat("|", score.name(), "#(",
                                          ToJson(std::round(score.accuracy() * 1e4) / 1e4), ")");
    if (score.count() > 0 && tag.size() + part.size() <= NAME_MAX) tag += part;
  }
  return tag;
}

}  // namespace lockstep
