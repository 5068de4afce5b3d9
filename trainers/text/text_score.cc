#include "trainers/text/text_score.h"

#include <algorithm>
#include <climits>
#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "distributed/base/printable.h"
#include "models/io/atomic_file.h"
#include "models/io/json.h"

namespace lockstep {

TextScore::TextScore(const PairSet& set, std::shared_ptr<Target> target, at::Tensor outputs,
                     std::vector<bool> truncated, bool calibrates)
    : set_(set),
      target_(std::move(target)),
      outputs_(std::move(outputs)),
      truncated_(std::move(truncated)) {
  truncated_.resize(set.rows.size());
  std::vector<ParsedLabel> labels;
  for (int64_t row = 0; row < std::ssize(set.rows); ++row) {
    if (!set.rows[row].has_label()) continue;
    labelled_.push_back(row);
    labels.push_back(target_->Parse(set.rows[row].label_number(), set.classes));
  }
  const at::Tensor records = target_->Records(
      outputs_.index_select(0, at::tensor(labelled_, at::kLong)), target_->Stack(labels));
  if (calibrates && !labels.empty()) target_->Calibrate(records);
  scores_ = target_->Score(records);
}

std::span<const double> TextScore::OutputsOf(size_t row) const {
  const size_t size = outputs_.size(1);
  return {outputs_.const_data_ptr<double>() + row * size, size};
}

std::string TextScore::Text() const {
  if (count() > 0) return absl::StrCat(Printable(name()), " ", scores_.summary, scores_.details);
  return absl::StrCat(Printable(name()), ": ", set_.rows.size(),
                      " rows predicted; none has a gold label");
}

Value::Dict TextScore::Fields() const {
  Value::Dict fields = {
      {"name", name()}, {"count", count()}, {"truncated", std::ranges::count(truncated_, true)}};
  fields.insert(fields.end(), scores_.metrics.begin(), scores_.metrics.end());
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

void TextScore::WritePredictions(const std::vector<TextScore>& scores,
                                 const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  Value::Dict all_results;
  for (const TextScore& score : scores) {
    std::string lines;
    for (size_t row = 0; row < score.set_.rows.size(); ++row) {
      const std::span<const double> outputs = score.OutputsOf(row);
      absl::StrAppend(&lines, "{\"uid\":", score.set_.rows[row].id(),
                      ",\"logits\":", ToJson(Value::List(outputs.begin(), outputs.end())),
                      ",\"predicted_label\":", ToJson(score.target_->PredictedLabel(outputs)),
                      ",\"truncated\":", score.truncated_[row] ? "true" : "false", "}\n");
    }
    WriteAtomically(folder / (score.name() + ".jsonl"), lines);
    Value::Dict results = score.scores_.results;
    results.emplace_back("total_count", score.count());
    all_results.emplace_back(score.name(), results);
  }
  WriteAtomically(folder / "results_dict.json", ToJson(all_results, 2) + "\n");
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
