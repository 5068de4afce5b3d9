// What a model learns to give: how a label is parsed, the loss, the scores and the columns of an
// answer. Each kind is one file of this folder, and serves images and text.

#ifndef LOCKSTEP_TRAINERS_TARGETS_TARGET_H_
#define LOCKSTEP_TRAINERS_TARGETS_TARGET_H_

#include <torch/types.h>

#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/io/value.h"
#include "models/weights/output_scale.h"
#include "trainers/run/report/html.h"
#include "trainers/run/report/outcome.h"
#include "trainers/targets/label_scheme.h"

namespace lockstep {

// The numbers of a row's classes, or its value. A row that only fills a batch has none.
using ParsedLabel = std::vector<double>;

// An evaluation keeps so many of each row's outputs, the highest, and holds no more than
// kOutputsAtOnce of the others.
inline constexpr int64_t kMostClassesKept = 256;
inline constexpr int64_t kOutputsAtOnce = 1 << 21;

struct Mistake {
  int64_t record;
  std::string label;
  std::string predicted;
};

// How a model fares on the labelled rows of one set.
struct Scores {
  // Returns the measure that --best_by names, or `value` for "". Higher is better.
  double Merit(const std::string& best_by) const;
  // Returns the metrics and the verdict, for a line of metrics.jsonl.
  Value::Dict Fields(const std::string& best_by) const;

  int64_t count = 0;
  double value = 0;  // This is the main measure, which is 1 for a perfect model.
  // For the terminal: one line, and further lines that each start with a line break.
  std::string summary;
  std::string details;
  // These sentences give the score with its uncertainty, and then what else a user must know.
  std::vector<std::string> verdict;
  Value::Dict metrics;  // They go into metrics.jsonl.
  Value::Dict results;  // They go into the results_dict.json of ANLI's scripts.
  Html tables;
  std::string mistakes_heading = "The most confident mistakes";
  std::vector<Mistake> mistakes;  // The worst comes first.
};

struct Answer {
  Value::List cells;                  // It has one for each of Target::Columns.
  std::vector<double> probabilities;  // It has one for each of Target::AnswerClasses.
  size_t output = 0;                  // The first cell comes from this output.
};

// Where these functions take `outputs` and `labels`, those are [N, outputs] and what Stack returns.
class Target {
 public:
  explicit Target(LabelScheme scheme) : scheme_(std::move(scheme)) {}
  virtual ~Target() = default;

  const LabelScheme& scheme() const { return scheme_; }
  const OutputScale& scale() const { return scale_; }
  // These two restore what Fit, FitTemperature and FitThresholds found for a saved model.
  void set_scale(OutputScale scale) { scale_ = scale; }
  void set_thresholds(std::vector<double> thresholds) {
    scheme_.thresholds = std::move(thresholds);
  }

  // Returns the name of each of the model's outputs.
  virtual std::vector<std::string> Outputs() const { return scheme_.classes; }

  // A reader keeps a set's distinct label `texts`, and a `number` for each row, which is a position
  // among those or, if there are none, the label itself. Throws an InputError whose message belongs
  // after "line 7 has ".
  virtual ParsedLabel Parse(double number, const std::vector<std::string>& /*texts*/) const {
    return {number};
  }
  // Returns the labels of a batch on the CPU. By default they are the classes' numbers.
  virtual at::Tensor Stack(const std::vector<ParsedLabel>& labels) const;

  // Takes what it needs from the training labels, as a run starts or resumes. The next four need
  // that. Throws InputError.
  virtual void Fit(int64_t /*rows*/, const std::function<ParsedLabel(int64_t)>& /*label_of*/) {}
  // Returns the training rows of each of the user's own classes.
  const std::vector<int64_t>& ClassRows() const { return class_rows_; }
  // From now on, Losses trains a model that takes those classes to be equally common, if a
  // row has exactly one.
  virtual void BalanceClasses(c10::Device /*device*/) {}
  virtual std::optional<LossRange> RangeOfLoss(double /*smoothing*/) const { return std::nullopt; }
  // Sets the biases of a new head from what Fit found, if the usual ones would not do.
  virtual void InitializeBias(const at::Tensor& /*bias*/) const {}

  // Returns each row's loss. The outputs are the model's own, before any scale.
  virtual at::Tensor Losses(const at::Tensor& outputs, const at::Tensor& labels,
                            double smoothing) const = 0;
  // Returns a bound on the second derivative of a row's loss in its outputs. That of a softmax's
  // cross-entropy is a half.
  virtual double MostCurvature() const { return 0.5; }
  // Returns whether each row's label is its best output and, in a second column, among the best
  // five. The result is undefined if accuracy does not apply.
  virtual at::Tensor Hits(const at::Tensor& /*outputs*/, const at::Tensor& /*labels*/) const {
    return {};
  }

  // Returns a record for each row, of all that Score needs, so that ranks exchange only those. It
  // takes outputs on the labels' scale, and both it and its result are float64 on the CPU.
  virtual at::Tensor Records(const at::Tensor& outputs, const at::Tensor& labels) const = 0;
  // Sets the scale that calibrates the probabilities, from the model's own outputs on validation
  // rows, in float64 on the CPU.
  virtual void FitTemperature(const at::Tensor& /*outputs*/, const at::Tensor& /*labels*/) {}
  // Chooses how probabilities become answers, from the records of a validation set.
  virtual void FitThresholds(const at::Tensor& /*records*/) {}
  virtual Scores Score(const at::Tensor& records) const = 0;

  // An answer has these columns, and then the probability of each of those classes.
  virtual std::vector<std::string> Columns() const { return {"prediction", "probability"}; }
  virtual const std::vector<std::string>& AnswerClasses() const { return scheme_.classes; }
  virtual Answer Decide(std::span<const double> outputs) const = 0;
  // Returns `predicted_label` in the prediction files of ANLI's scripts.
  virtual Value PredictedLabel(std::span<const double> outputs) const {
    return Decide(outputs).cells[0];
  }
  // Of a long text's windows, the one with the most evidence decides. If there is no such measure,
  // each output is the highest of any window.
  virtual std::optional<double> Evidence(std::span<const double> /*outputs*/) const {
    return std::nullopt;
  }

 protected:
  static std::vector<double> Softmax(std::span<const double> logits);
  static double Sigmoid(double logit) { return 1 / (1 + std::exp(-logit)); }
  // Returns the answer that names the likeliest class, and gives its probability.
  Answer Likeliest(std::vector<double> probabilities) const;
  // Sets the scale to the factor on `outputs` that gives the least `loss`. This is temperature
  // scaling, as in Guo et al. (2017).
  void ScaleForLeast(const at::Tensor& outputs,
                     const std::function<at::Tensor(const at::Tensor&)>& loss);

  LabelScheme scheme_;
  OutputScale scale_;
  std::vector<int64_t> class_rows_;
};

// Returns the few rows that have the highest positive `errors`, the worst first.
std::vector<int64_t> WorstRows(const at::Tensor& errors);

// Rounds to so many significant digits.
double Rounded(double value, int digits = 6);

// Each is defined in the file of its name. NLI's model has the outputs `classes`. If the labels are
// `two_way`, its neutral and contradiction count as one.
std::shared_ptr<Target> MakeClasses(const LabelScheme& scheme);
std::shared_ptr<Target> MakeMultiLabel(const LabelScheme& scheme);
std::shared_ptr<Target> MakeRegression(const LabelScheme& scheme);
std::shared_ptr<Target> MakeNli(const LabelScheme& scheme, std::vector<Label> classes,
                                bool two_way);

// Takes any kind but NLI.
std::shared_ptr<Target> MakeTarget(const LabelScheme& scheme);

// Reads a model's `problem_type`, which may be empty, as transformers' pipelines do. The result
// names no classes. Throws InputError for a regressor of several outputs.
LabelScheme SchemeOfOutputs(const std::string& problem_type, int64_t outputs);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TARGETS_TARGET_H_
