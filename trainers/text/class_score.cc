// A classifier's accuracy, macro F1, precision and recall, and its confusions.

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "distributed/base/printable.h"
#include "trainers/text/text_score.h"

namespace lockstep {
namespace {

constexpr size_t kMistakesShown = 10;
// With more classes than these, the confusion matrix is left out, and only the worst are listed.
constexpr size_t kMostInTerminal = 8;
constexpr size_t kMostInReport = 30;
constexpr size_t kMostInMetrics = 100;

class ClassScore final : public TextScore {
 public:
  explicit ClassScore(SetOutputs given)
      : TextScore(std::move(given)),
        is_nli_(!head().classes.empty()),
        adds_up_(head().scheme.has_two_way_words()),
        merges_(is_nli_ && (outputs().set.two_way || head().size() == 2 || adds_up_)),
        names_(is_nli_ ? TextHead::Nli(merges_, head().scheme.words).Names() : head().Names()),
        counts_(names_.size()) {
    for (size_t row = 0; row < rows().size(); ++row) {
      if (!rows()[row].has_label()) continue;
      const size_t gold = Gold(row), predicted = Compared(Predicted(row));
      ++confusion_[{gold, predicted}];
      ++counts_[gold].labelled;
      ++counts_[predicted].predicted;
      counts_[gold].right += gold == predicted ? 1 : 0;
      correct_ += gold == predicted ? 1 : 0;
    }
  }

  double value() const override { return static_cast<double>(correct_) / count(); }

  std::string WarningAboutOrder() const override {
    if (!is_nli_ || adds_up_ || head().model_classes.empty()) return "";
    // Beyond what chance gives a model that guesses.
    int64_t most =
        correct_ + static_cast<int64_t>(std::max(0.15 * count(), 2.5 * std::sqrt(count())));
    std::vector<std::string> best;
    for (std::vector<Label> meant = head().classes; std::ranges::next_permutation(meant).found;) {
      int64_t correct = 0;
      for (size_t row = 0; row < rows().size(); ++row)
        correct +=
            rows()[row].has_label() && Agree(rows()[row].label, meant[Predicted(row)]) ? 1 : 0;
      if (correct <= most) continue;
      most = correct;
      best.resize(meant.size());
      for (size_t i = 0; i < meant.size(); ++i) best[head().model_classes[i]] = NameOf(meant[i]);
    }
    if (best.empty()) return "";
    return absl::StrFormat(
        "%s would score %.1f%% and not %.1f%% with --model_labels=%s; if the model's names are "
        "right, check the data's --label_order",
        name(), 100.0 * most / count(), 100 * value(), absl::StrJoin(best, ","));
  }

 private:
  // As in scikit-learn, a share of nothing is 0.
  struct Counts {
    double precision() const { return 100.0 * right / std::max<int64_t>(1, predicted); }
    double recall() const { return 100.0 * right / std::max<int64_t>(1, labelled); }
    double f1() const { return 200.0 * right / std::max<int64_t>(1, labelled + predicted); }
    bool occurs() const { return labelled + predicted > 0; }

    int64_t labelled = 0, predicted = 0, right = 0;
  };

  const TextHead& head() const { return outputs().head; }
  const std::vector<Pair>& rows() const { return outputs().set.rows; }

  size_t Predicted(size_t row) const {
    const auto logits = outputs().LogitsOf(row);
    const size_t top = std::ranges::max_element(logits) - logits.begin();
    return adds_up_ && (top > 0 || Confidence(row) < 0.5) ? 1 : top;
  }
  // Entailment is class 0 of NLI, and a two-way comparison merges all the others.
  size_t Compared(size_t number) const { return merges_ ? std::min<size_t>(number, 1) : number; }
  size_t Gold(size_t row) const {
    return Compared(is_nli_ ? static_cast<size_t>(rows()[row].label)
                            : static_cast<size_t>(rows()[row].target));
  }
  int64_t Confused(size_t gold, size_t predicted) const {
    const auto found = confusion_.find({gold, predicted});
    return found == confusion_.end() ? 0 : found->second;
  }

  double Confidence(size_t row) const {
    const auto logits = outputs().LogitsOf(row);
    const double most = std::ranges::max(logits);
    double total = 0;
    for (const double logit : logits) total += std::exp(logit - most);
    return 1 / total;
  }

  // It is the mean over the classes that are a label or a prediction of some row.
  double MacroF1() const {
    double total = 0;
    for (const Counts& counts : counts_) total += counts.f1();
    return total / static_cast<double>(std::ranges::count_if(counts_, &Counts::occurs));
  }

  // Returns all the classes in their order, or else the `most` that have the lowest F1.
  std::vector<size_t> Listed(size_t most) const {
    std::vector<size_t> listed;
    for (size_t i = 0; i < names_.size(); ++i) {
      if (names_.size() <= most || counts_[i].occurs()) listed.push_back(i);
    }
    if (names_.size() > most)
      std::ranges::stable_sort(listed, {}, [&](size_t i) { return counts_[i].f1(); });
    listed.resize(std::min(most, listed.size()));
    return listed;
  }

  std::string Describe() const override {
    std::string text = absl::StrFormat(" Acc: %.4f (%d of %d)", value(), correct_, count());
    const std::vector<size_t> listed = Listed(kMostInTerminal);
    int longest = 0;
    for (const size_t i : listed)
      longest = std::max(longest, static_cast<int>(Printable(names_[i]).size()));
    const int first = std::max(17, longest + 1),
              other = is_nli_ ? std::max(15, longest + 1) : std::max(7, longest + 1);
    if (names_.size() <= kMostInTerminal) {
      absl::StrAppendFormat(&text, "\n  %-*s", first, "gold \\ predicted");
      for (const std::string& name : names_)
        absl::StrAppendFormat(&text, "%*s", other, Printable(name));
      for (const size_t gold : listed) {
        absl::StrAppendFormat(&text, "\n  %-*s", first, Printable(names_[gold]));
        for (const size_t predicted : listed)
          absl::StrAppendFormat(&text, "%*d", other, Confused(gold, predicted));
      }
    }
    absl::StrAppendFormat(&text, "\n  %-*s%10s%10s%10s%s", first,
                          absl::StrFormat("macro F1 %.4f", MacroF1() / 100), "precision", "recall",
                          "rows", names_.size() > kMostInTerminal ? "  (the worst classes)" : "");
    for (const size_t i : listed) {
      absl::StrAppendFormat(&text, "\n  %-*s%10.4f%10.4f%10d", first, Printable(names_[i]),
                            counts_[i].precision() / 100, counts_[i].recall() / 100,
                            counts_[i].labelled);
    }
    return text;
  }

  Value::Dict Metrics() const override {
    Value::List precision, recall, confusion;
    for (size_t gold = 0; gold < names_.size(); ++gold) {
      precision.emplace_back(counts_[gold].precision());
      recall.emplace_back(counts_[gold].recall());
      if (names_.size() > kMostInMetrics) continue;
      Value::List row;
      for (size_t predicted = 0; predicted < names_.size(); ++predicted)
        row.emplace_back(Confused(gold, predicted));
      confusion.emplace_back(std::move(row));
    }
    return {{"top1", 100 * value()},
            {"macro_f1", MacroF1()},
            {"labels", Value::List(names_.begin(), names_.end())},
            {"precision", precision},
            {"recall", recall},
            {"confusion", confusion}};
  }

  Html Show() const override {
    const auto percent = [](double share) { return absl::StrFormat("%.1f%%", share); };
    std::vector<std::vector<std::string>> classes = {
        {names_.size() > kMostInReport ? "class, the worst first" : "class", "rows", "precision",
         "recall"}};
    std::vector<std::vector<std::string>> matrix = {{"gold \\ predicted"}};
    const std::vector<size_t> listed = Listed(kMostInReport);
    for (const size_t gold : listed) {
      const Counts& counts = counts_[gold];
      classes.push_back({names_[gold], std::to_string(counts.labelled), percent(counts.precision()),
                         percent(counts.recall())});
      matrix[0].push_back(names_[gold]);
      matrix.push_back({names_[gold]});
      for (const size_t predicted : listed)
        matrix.back().push_back(std::to_string(Confused(gold, predicted)));
    }
    Html html = Html::Element("h2", absl::StrFormat("%s: %.2f%% of %d, macro F1 %.2f%%", name(),
                                                    100 * value(), count(), MacroF1())) +
                Html::Element("section",
                              Html::Table(classes) +
                                  (names_.size() > kMostInReport ? Html() : Html::Table(matrix)));

    std::vector<size_t> mistakes;
    for (size_t row = 0; row < rows().size(); ++row) {
      if (rows()[row].has_label() && Gold(row) != Compared(Predicted(row)) &&
          std::isfinite(Confidence(row)))
        mistakes.push_back(row);
    }
    if (mistakes.empty()) return html;
    std::ranges::stable_sort(mistakes, std::greater(), [&](size_t row) { return Confidence(row); });
    mistakes.resize(std::min(kMistakesShown, mistakes.size()));
    return html + Html::Element("h3", "The most confident mistakes") +
           TableOfRows(mistakes, {"gold", "predicted", "confidence"},
                       [&, outputs = adds_up_ ? names_ : head().Names()](size_t row) {
                         return std::vector{names_[Gold(row)], outputs[Predicted(row)],
                                            percent(100 * Confidence(row))};
                       });
  }

  // ANLI's scripts write a letter for each of NLI's three classes.
  Value PredictedLabel(size_t row) const override {
    if (!is_nli_ || adds_up_) return names_[Predicted(row)];
    const Label label = head().classes[Predicted(row)];
    const std::string name = head().scheme.NameOf(label);
    return head().scheme.words.empty() && label != Label::kNotEntailment ? name.substr(0, 1) : name;
  }

  Value::Dict Results() const override {
    return {{"acc", value()}, {"correct_count", correct_}, {"total_count", count()}};
  }

  bool is_nli_;
  bool adds_up_;  // Entailment must be likelier than all the rest together.
  bool merges_;   // The set or the model is two-way.
  std::vector<std::string> names_;
  std::vector<Counts> counts_;
  std::map<std::pair<size_t, size_t>, int64_t> confusion_;  // By gold and predicted class.
  int64_t correct_ = 0;
};

}  // namespace

std::shared_ptr<const TextScore> ScoreClasses(SetOutputs outputs) {
  return std::make_shared<ClassScore>(std::move(outputs));
}

}  // namespace lockstep
