#include "trainers/text/text_score.h"

#include <algorithm>
#include <climits>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "distributed/base/printable.h"
#include "models/io/atomic_file.h"
#include "models/io/json.h"

namespace lockstep {

std::shared_ptr<const TextScore> TextScore::Of(SetOutputs outputs) {
  const bool regression = outputs.head.scheme.kind == TargetKind::kRegression;
  return (regression ? ScoreRegression : ScoreClasses)(std::move(outputs));
}

TextScore::TextScore(SetOutputs outputs)
    : outputs_(std::move(outputs)),
      count_(std::ranges::count_if(outputs_.set.rows, &Pair::has_label)) {
  outputs_.truncated.resize(outputs_.set.rows.size());
}

std::string TextScore::Text() const {
  return Printable(name()) + (count_ > 0 ? Describe()
                                         : absl::StrCat(": ", outputs_.set.rows.size(),
                                                        " rows predicted; none has a gold label"));
}

Value::Dict TextScore::Fields() const {
  Value::Dict fields = {{"name", name()},
                        {"count", count_},
                        {"truncated", std::ranges::count(outputs_.truncated, true)}};
  std::ranges::move(Metrics(), std::back_inserter(fields));
  return fields;
}

Html TextScore::TableOfRows(const std::vector<size_t>& rows,
                            const std::vector<std::string>& heading,
                            const std::function<std::vector<std::string>(size_t)>& cells) const {
  using Cells = std::vector<std::string>;
  const bool single = outputs_.set.rows[0].hypothesis().empty();
  std::vector<Cells> table = {single ? Cells{"text"} : Cells{"premise", "hypothesis"}};
  std::ranges::copy(heading, std::back_inserter(table[0]));
  for (const size_t row : rows) {
    const Pair& pair = outputs_.set.rows[row];
    table.push_back({std::string(pair.premise())});
    if (!single) table.back().emplace_back(pair.hypothesis());
    std::ranges::move(cells(row), std::back_inserter(table.back()));
  }
  return Html::Table(table);
}

void TextScore::WritePredictions(const TextScores& scores, const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  Value::Dict results;
  for (const auto& score : scores) {
    const SetOutputs& outputs = score->outputs_;
    std::string lines;
    for (size_t row = 0; row < outputs.set.rows.size(); ++row) {
      const auto logits = outputs.LogitsOf(row);
      absl::StrAppend(&lines, "{\"uid\":", outputs.set.rows[row].id(),
                      ",\"logits\":", ToJson(Value::List(logits.begin(), logits.end())),
                      ",\"predicted_label\":", ToJson(score->PredictedLabel(row)),
                      ",\"truncated\":", outputs.truncated[row] ? "true" : "false", "}\n");
    }
    WriteAtomically(folder / (score->name() + ".jsonl"), lines);
    results.emplace_back(score->name(), score->Results());
  }
  WriteAtomically(folder / "results_dict.json", ToJson(results, 2) + "\n");
}

std::string EvaluationTag(int64_t epoch, int64_t step, const TextScores& scores) {
  std::string tag = absl::StrCat("e(", epoch, ")|i(", step, ")");
  for (const auto& score : scores) {
    const std::string part =
        absl::StrCat("|", score->name(), "#(", ToJson(std::round(score->value() * 1e4) / 1e4), ")");
    if (score->count() > 0 && tag.size() + part.size() <= NAME_MAX) tag += part;
  }
  return tag;
}

}  // namespace lockstep
