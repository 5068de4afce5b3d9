// Drop path on the CPU with a float32 stream, where a branch is computed only for the sequences
// that keep it.

#ifndef LOCKSTEP_MODELS_OPS_KEPT_PATHS_H_
#define LOCKSTEP_MODELS_OPS_KEPT_PATHS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <utility>
#include <vector>

namespace lockstep {

class KeptPaths {
 public:
  static bool Suits(const at::Tensor& rows);

  // `factors` has one float for each sequence, which is 0 if it is dropped. If all are, one is
  // still computed, so that the branch's parameters get their gradient of zero.
  explicit KeptPaths(const at::Tensor& factors);

  int64_t count() const { return count_; }

  // Takes the rows of all sequences, which are of one length. Returns them again, for Join, and the
  // rows of the kept ones.
  std::pair<at::Tensor, at::Tensor> Split(const at::Tensor& rows) const;
  // Returns rows + factors * branch, where `branch` has only the kept sequences.
  at::Tensor Join(const at::Tensor& rows, const at::Tensor& branch) const;

 private:
  at::Tensor factors_;
  std::vector<int64_t> places_;  // Each sequence's place among the kept ones, or -1.
  int64_t count_ = 0;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_KEPT_PATHS_H_
