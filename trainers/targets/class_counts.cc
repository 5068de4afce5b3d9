#include "trainers/targets/class_counts.h"

#include "absl/strings/str_format.h"
#include "distributed/base/printable.h"

namespace lockstep {

ClassCounts::Counts ClassCounts::Total() const {
  Counts total;
  for (const Counts& counts : counts_) {
    total.labelled += counts.labelled;
    total.predicted += counts.predicted;
    total.right += counts.right;
  }
  return total;
}

double ClassCounts::MacroF1(bool counts_absent) const {
  double total = 0;
  for (const Counts& counts : counts_) total += counts.f1();
  const int64_t occurring = std::ranges::count_if(counts_, &Counts::occurs);
  return total / static_cast<double>(counts_absent ? std::ssize(counts_) : occurring);
}

double ClassCounts::BalancedAccuracy() const {
  double total = 0;
  for (const Counts& counts : counts_) total += counts.recall();
  return total / static_cast<double>(ByRows().size());
}

std::vector<size_t> ClassCounts::ByRows() const {
  std::vector<size_t> classes;
  for (size_t i = 0; i < names_.size(); ++i) {
    if (counts_[i].labelled > 0) classes.push_back(i);
  }
  std::ranges::stable_sort(classes, std::greater(), [&](size_t i) { return counts_[i].labelled; });
  return classes;
}

std::vector<size_t> ClassCounts::Listed(size_t most) const {
  std::vector<size_t> listed;
  for (size_t i = 0; i < names_.size(); ++i) {
    if (names_.size() <= most || counts_[i].occurs()) listed.push_back(i);
  }
  if (names_.size() > most)
    std::ranges::stable_sort(listed, {}, [&](size_t i) { return counts_[i].f1(); });
  listed.resize(std::min(most, listed.size()));
  return listed;
}

int ClassCounts::NameWidth() const {
  size_t longest = 0;
  for (const size_t i : Listed(kMostInTerminal))
    longest = std::max(longest, Printable(names_[i]).size());
  return static_cast<int>(longest) + 1;
}

std::string ClassCounts::Lines(const std::string& heading) const {
  const int width = std::max(17, NameWidth());
  std::string text =
      absl::StrFormat("\n  %-*s%10s%10s%10s%s", width, heading, "precision", "recall", "rows",
                      names_.size() > kMostInTerminal ? "  (the worst classes)" : "");
  for (const size_t i : Listed(kMostInTerminal)) {
    absl::StrAppendFormat(&text, "\n  %-*s%10.4f%10.4f%10d", width, Printable(names_[i]),
                          counts_[i].precision() / 100, counts_[i].recall() / 100,
                          counts_[i].labelled);
  }
  return text;
}

Html ClassCounts::Table() const {
  const auto percent = [](double share) { return absl::StrFormat("%.1f%%", share); };
  std::vector<std::vector<std::string>> rows = {
      {names_.size() > kMostInReport ? "class, the worst first" : "class", "rows", "precision",
       "recall", "F1"}};
  for (const size_t i : Listed(kMostInReport)) {
    const Counts& counts = counts_[i];
    rows.push_back({names_[i], std::to_string(counts.labelled), percent(counts.precision()),
                    percent(counts.recall()), percent(counts.f1())});
  }
  return Html::Table(rows);
}

Value::Dict ClassCounts::Metrics() const {
  Value::List precision, recall;
  for (const Counts& counts : counts_) {
    precision.emplace_back(counts.precision());
    recall.emplace_back(counts.recall());
  }
  return {{"labels", Value::List(names_.begin(), names_.end())},
          {"precision", precision},
          {"recall", recall}};
}

}  // namespace lockstep
