// Each row is an entailment, neutral or a contradiction, or in a two-way set not an entailment.

#include "trainers/targets/confusion.h"
#include "trainers/targets/target.h"

namespace lockstep {
namespace {

std::vector<std::string> WordsFor(const LabelScheme& scheme, const std::vector<Label>& classes) {
  std::vector<std::string> names;
  for (const Label label : classes) names.push_back(scheme.NameOf(label));
  return names;
}

// Entailment is the first class, and a two-way comparison merges all the others.
class Nli final : public Target {
 public:
  Nli(const LabelScheme& scheme, std::vector<Label> classes, bool two_way)
      : Target(scheme),
        classes_(std::move(classes)),
        adds_up_(scheme.has_two_way_words()),
        merges_(two_way || adds_up_ || classes_.size() == 2),
        two_names_(WordsFor(scheme, {Label::kEntailment, Label::kNotEntailment})),
        names_(WordsFor(scheme, classes_)) {}

  std::vector<std::string> Outputs() const override { return names_; }

  // Returns whether each class is right for each row, as a two-way label takes two of three.
  at::Tensor Stack(const std::vector<ParsedLabel>& labels) const override {
    std::vector<int64_t> right;
    for (const ParsedLabel& label : labels) {
      const auto gold = label.empty() ? Label::kEntailment : static_cast<Label>(label[0]);
      for (const Label each : classes_) right.push_back(Agree(gold, each) ? 1 : 0);
    }
    return at::tensor(right).view({std::ssize(labels), std::ssize(classes_)}).to(at::kBool);
  }

  at::Tensor Losses(const at::Tensor& outputs, const at::Tensor& labels,
                    double /*smoothing*/) const override {
    return -outputs.log_softmax(1).masked_fill(~labels, -INFINITY).logsumexp(1);
  }

  at::Tensor Hits(const at::Tensor& outputs, const at::Tensor& labels) const override {
    return labels.gather(1, outputs.argmax(1, /*keepdim=*/true));
  }

  at::Tensor Records(const at::Tensor& outputs, const at::Tensor& labels) const override {
    const at::Tensor probabilities = outputs.softmax(1);
    const at::Tensor entails = probabilities.select(1, 0);
    const auto [probability, predicted] =
        (adds_up_ ? at::stack({entails, 1 - entails}, 1) : probabilities).max(1);
    const int64_t last = merges_ ? 1 : 2;
    return at::stack(
        {labels.to(at::kLong).argmax(1).clamp_max(last), predicted.clamp_max(last), probability},
        1);
  }

  Scores Score(const at::Tensor& records) const override {
    return ScoreOneClassARow(merges_ ? two_names_ : names_, records);
  }

  const std::vector<std::string>& AnswerClasses() const override {
    return adds_up_ ? two_names_ : names_;
  }

  Answer Decide(std::span<const double> outputs) const override {
    const std::vector<double> all = Softmax(outputs);
    return Likeliest(adds_up_ && all.size() > 2 ? std::vector{all[0], all[1] + all[2]} : all);
  }

  // ANLI's scripts write a letter for each of the three classes.
  Value PredictedLabel(std::span<const double> outputs) const override {
    const size_t top = Decide(outputs).output;
    const bool is_letter = scheme_.words.empty() && classes_[top] != Label::kNotEntailment;
    return is_letter ? names_[top].substr(0, 1) : AnswerClasses()[top];
  }

  // Most of a long premise says nothing of the hypothesis, so a sure "neutral" must not decide.
  std::optional<double> Evidence(std::span<const double> outputs) const override {
    return -Decide(outputs).probabilities[1];
  }

 private:
  std::vector<Label> classes_;
  bool adds_up_;  // Entailment must be likelier than all the rest together.
  bool merges_;   // The labels or the model are two-way.
  std::vector<std::string> two_names_;
  std::vector<std::string> names_;
};

}  // namespace

std::shared_ptr<Target> MakeNli(const LabelScheme& scheme, std::vector<Label> classes,
                                bool two_way) {
  return std::make_shared<Nli>(scheme, std::move(classes), two_way);
}

}  // namespace lockstep
