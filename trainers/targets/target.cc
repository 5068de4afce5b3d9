#include "trainers/targets/target.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_format.h"
#include "distributed/base/input_error.h"
#include "trainers/run/report/measures.h"

namespace lockstep {
namespace {

// In the order of TargetKind. NLI's needs more than a scheme.
constexpr std::shared_ptr<Target> (*kMakers[])(const LabelScheme&) = {
    nullptr, MakeClasses, MakeRegression, MakeMultiLabel};

}  // namespace

double Scores::Merit(const std::string& best_by) const {
  if (best_by.empty()) return value;
  const Measure& measure = MeasureNamed(best_by);
  const double score = Value(metrics).At(best_by).AsNumber();
  return std::isfinite(score) ? measure.Merit(measure.is_percent ? score / 100 : score)
                              : kLeastMerit;
}

Value::Dict Scores::Fields(const std::string& best_by) const {
  Value::Dict fields = metrics;
  fields.emplace_back("verdict", Value::List(verdict.begin(), verdict.end()));
  if (!best_by.empty()) fields.emplace_back("best_by", best_by);
  return fields;
}

at::Tensor Target::Stack(const std::vector<ParsedLabel>& labels) const {
  std::vector<int64_t> numbers;
  for (const ParsedLabel& label : labels)
    numbers.push_back(label.empty() ? 0 : static_cast<int64_t>(label[0]));
  return at::tensor(numbers, at::kLong);
}

std::vector<double> Target::Softmax(std::span<const double> logits) {
  std::vector<double> powers;
  const double most = std::ranges::max(logits);
  for (const double logit : logits) powers.push_back(std::exp(logit - most));
  const double total = std::reduce(powers.begin(), powers.end());
  for (double& power : powers) power /= total;
  return powers;
}

Answer Target::Likeliest(std::vector<double> probabilities) const {
  const size_t top = std::ranges::max_element(probabilities) - probabilities.begin();
  return {{AnswerClasses()[top], Rounded(probabilities[top])}, std::move(probabilities), top};
}

// The loss is convex in the factor, so a ternary search finds its minimum.
void Target::ScaleForLeast(const at::Tensor& outputs,
                           const std::function<at::Tensor(const at::Tensor&)>& loss) {
  constexpr double kMostLogFactor = 2.5;
  constexpr double kPrecision = 1e-3;
  const auto loss_at = [&](double log_factor) {
    return loss(outputs * std::exp(log_factor)).item<double>();
  };

  double low = -kMostLogFactor, high = kMostLogFactor;
  while (high - low > kPrecision) {
    const double third = (high - low) / 3;
    if (loss_at(low + third) < loss_at(high - third)) {
      high -= third;
    } else {
      low += third;
    }
  }
  scale_ = {0, std::exp((low + high) / 2)};
}

std::vector<int64_t> WorstRows(const at::Tensor& errors) {
  constexpr int64_t kMostShown = 16;
  const at::Tensor finite = errors.nan_to_num(0, 0, 0);
  const at::Tensor order = finite.argsort(/*stable=*/true, 0, /*descending=*/true);
  const int64_t count = std::min(kMostShown, finite.gt(0).sum().item<int64_t>());
  return {order.const_data_ptr<int64_t>(), order.const_data_ptr<int64_t>() + count};
}

double Rounded(double value, int digits) {
  return std::strtod(absl::StrFormat("%.*g", digits, value).c_str(), nullptr);
}

std::shared_ptr<Target> MakeTarget(const LabelScheme& scheme) {
  return kMakers[static_cast<int>(scheme.kind)](scheme);
}

LabelScheme SchemeOfOutputs(const std::string& problem_type, int64_t outputs) {
  if (problem_type == NamesOf(TargetKind::kMultiLabel).problem_type)
    return {TargetKind::kMultiLabel};
  const bool is_regressor = problem_type == NamesOf(TargetKind::kRegression).problem_type;
  if (is_regressor && outputs > 1)
    throw InputError("it regresses on ", outputs, " numbers at once, and only one is supported");
  if (outputs == 1) return {.kind = TargetKind::kRegression, .has_sigmoid = !is_regressor};
  return {TargetKind::kClasses};
}

}  // namespace lockstep
