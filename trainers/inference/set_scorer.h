#ifndef LOCKSTEP_TRAINERS_INFERENCE_SET_SCORER_H_
#define LOCKSTEP_TRAINERS_INFERENCE_SET_SCORER_H_

#include <torch/types.h>

#include <optional>
#include <string>
#include <vector>

#include "trainers/data/image/image_data.h"
#include "trainers/targets/target.h"

namespace lockstep {

// Gathers the records of one set's labelled images, and logs their scores.
class SetScorer {
 public:
  // Both must outlive it.
  SetScorer(const Target& target, const Catalog& catalog);

  // `outputs` are one image's, in float64 on the CPU.
  void Add(const ImageSource& images, int64_t sample, const at::Tensor& outputs);

  // With a `precision`, it logs only one line of scores, which names that.
  void Log(const std::string& precision = "") const;

 private:
  std::optional<ParsedLabel> Parse(size_t number) const;

  const Target& target_;
  const Catalog& catalog_;
  std::vector<std::optional<ParsedLabel>> labels_;  // It has one for each of the catalog's.
  std::vector<at::Tensor> records_;
  int64_t unscored_ = 0;
  std::string unknown_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_INFERENCE_SET_SCORER_H_
