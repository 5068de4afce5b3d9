#include "trainers/targets/confusion.h"

#include <cmath>
#include <map>

#include "absl/strings/str_format.h"
#include "distributed/base/printable.h"
#include "trainers/targets/class_counts.h"
#include "trainers/targets/confidence.h"
#include "trainers/targets/verdict.h"

namespace lockstep {
namespace {

constexpr size_t kMostInMetrics = 100;  // With more classes, the metrics have no matrix.
constexpr char kCorner[] = "gold \\ predicted";

class Confusion {
 public:
  explicit Confusion(const std::vector<std::string>& names) : names_(names), counts_(names) {}

  const ClassCounts& counts() const { return counts_; }

  void Add(size_t gold, size_t predicted) {
    ++cells_[{gold, predicted}];
    ++counts_[gold].labelled;
    ++counts_[predicted].predicted;
    counts_[gold].right += gold == predicted ? 1 : 0;
  }

  std::string Lines() const {
    if (names_.size() > ClassCounts::kMostInTerminal) return "";
    const int first = std::max(17, counts_.NameWidth()), other = std::max(7, counts_.NameWidth());
    std::string text = absl::StrFormat("\n  %-*s", first, kCorner);
    for (const std::string& name : names_)
      absl::StrAppendFormat(&text, "%*s", other, Printable(name));
    for (size_t gold = 0; gold < names_.size(); ++gold) {
      absl::StrAppendFormat(&text, "\n  %-*s", first, Printable(names_[gold]));
      for (size_t predicted = 0; predicted < names_.size(); ++predicted)
        absl::StrAppendFormat(&text, "%*d", other, At(gold, predicted));
    }
    return text;
  }

  Value::List Matrix() const {
    Value::List matrix;
    for (size_t gold = 0; gold < names_.size() && names_.size() <= kMostInMetrics; ++gold) {
      Value::List row;
      while (row.size() < names_.size()) row.emplace_back(At(gold, row.size()));
      matrix.emplace_back(std::move(row));
    }
    return matrix;
  }

  Html Table() const {
    if (names_.size() > ClassCounts::kMostInReport) return {};
    Html heading = Html::Element("th", kCorner), body;
    for (size_t gold = 0; gold < names_.size(); ++gold) {
      heading += Html::Element("th", names_[gold]);
      Html row = Html::Element("th", names_[gold]);
      for (size_t predicted = 0; predicted < names_.size(); ++predicted)
        row += Cell(gold, predicted);
      body += Html::Element("tr", row);
    }
    return Html::Element("table", Html::Element("tr", heading) + body, {{"class", "matrix"}});
  }

  Html CommonestConfusions() const {
    constexpr size_t kMostShown = 15;
    std::multimap<int64_t, std::pair<size_t, size_t>, std::greater<>> commonest;
    for (const auto& [cell, count] : cells_) {
      if (cell.first != cell.second) commonest.emplace(count, cell);
    }
    std::vector<std::vector<std::string>> rows = {{"gold", "predicted", "rows"}};
    for (const auto& [count, cell] : commonest) {
      if (rows.size() > kMostShown) break;
      rows.push_back({names_[cell.first], names_[cell.second], std::to_string(count)});
    }
    return commonest.empty() ? Html()
                             : Html::Element("h3", "The most confused pairs") + Html::Table(rows);
  }

 private:
  int64_t At(size_t gold, size_t predicted) const {
    const auto found = cells_.find({gold, predicted});
    return found == cells_.end() ? 0 : found->second;
  }

  Html Cell(size_t gold, size_t predicted) const {
    const int64_t count = At(gold, predicted);
    if (count == 0) return Html::Element("td", "");
    const std::string shade =
        absl::StrFormat("background: hsl(%d 65%% 50%% / %.2f)", gold == predicted ? 212 : 8,
                        0.6 * std::sqrt(1.0 * count / counts_[gold].labelled));
    return Html::Element("td", std::to_string(count), {{"style", shade}});
  }

  const std::vector<std::string>& names_;
  ClassCounts counts_;
  std::map<std::pair<size_t, size_t>, int64_t> cells_;  // By gold and predicted class.
};

}  // namespace

Scores ScoreOneClassARow(const std::vector<std::string>& names, const at::Tensor& records) {
  const auto rows = records.accessor<double, 2>();
  const auto gold = [&](int64_t row) { return static_cast<size_t>(rows[row][0]); };
  const auto predicted = [&](int64_t row) { return static_cast<size_t>(rows[row][1]); };
  Confusion confusion(names);
  for (int64_t row = 0; row < rows.size(0); ++row) confusion.Add(gold(row), predicted(row));

  const ClassCounts& counts = confusion.counts();
  const int64_t count = rows.size(0), right = counts.Total().right;
  const double accuracy = 1.0 * right / count, macro_f1 = counts.MacroF1(/*counts_absent=*/false);
  const at::Tensor is_wrong = records.select(1, 0).ne(records.select(1, 1));
  const Confidence confidence(records.select(1, 2), (~is_wrong).to(at::kDouble));
  const double calibration_error = confidence.CalibrationError();
  const std::string further = absl::StrFormat(
      "Macro F1 is %.2f%%, the balanced accuracy %.2f%%, and the calibration error %.3f.", macro_f1,
      counts.BalancedAccuracy(), calibration_error);

  Scores scores{
      .count = count,
      .value = accuracy,
      .summary = absl::StrFormat("Acc: %.4f (%d of %d)", accuracy, right, count),
      .details = confusion.Lines() + counts.Lines(absl::StrFormat("macro F1 %.4f", macro_f1 / 100)),
      .verdict = VerdictOfOneClassARow(counts),
      .metrics = {{"top1", 100 * accuracy},
                  {"macro_f1", macro_f1},
                  {"balanced_accuracy", counts.BalancedAccuracy()},
                  {"calibration_error", calibration_error}},
      .results = {{"acc", accuracy}, {"correct_count", right}},
      .tables =
          Html::Element("p", further) +
          Html::Element("section", counts.Table() + confusion.Table()) +
          Html::Element("section",
                        Html::Element("div", Html::Element("h3", "Accuracy against coverage") +
                                                 confidence.Table()) +
                            Html::Element("div", confusion.CommonestConfusions()))};
  confidence.NoteThreshold(scores.verdict);
  std::ranges::move(counts.Metrics(), std::back_inserter(scores.metrics));
  scores.metrics.emplace_back("confusion", confusion.Matrix());

  for (const int64_t row : WorstRows(records.select(1, 2) * is_wrong)) {
    scores.mistakes.push_back(
        {row, names[gold(row)],
         absl::StrFormat("%s (%.0f%%)", names[predicted(row)], 100 * rows[row][2])});
  }
  return scores;
}

}  // namespace lockstep
