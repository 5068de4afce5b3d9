#ifndef LOCKSTEP_TRAINERS_TARGETS_CONFIDENCE_H_
#define LOCKSTEP_TRAINERS_TARGETS_CONFIDENCE_H_

#include <ATen/ATen.h>

#include <cstdint>
#include <string>
#include <vector>

#include "trainers/run/report/html.h"

namespace lockstep {

// How well the probabilities of a model's answers tell which answers are right.
class Confidence {
 public:
  // Takes each row's probability, and 1 or 0 for whether its answer is right, both in float64.
  Confidence(const at::Tensor& probabilities, const at::Tensor& hits);

  // Returns the expected calibration error of Guo et al. (2017), over 15 bins of equal width.
  double CalibrationError() const;
  // Shows accuracy against coverage: the accuracy of the likeliest tenths of the answers.
  Html Table() const;
  // Adds a sentence with the least probability at which answers are 95% right, if not all are.
  void NoteThreshold(std::vector<std::string>& verdict) const;

 private:
  // Returns how many answers have at least the probability of the one at `rank`.
  int64_t CountDownTo(int64_t rank) const;

  at::Tensor probabilities_;  // The highest comes first, in this and the next.
  at::Tensor hits_;
  at::Tensor accuracies_;  // Each is that of the answers up to it.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TARGETS_CONFIDENCE_H_
