// The residual stream of a transformer, and what surrounds each of its branches.

#ifndef LOCKSTEP_MODELS_LAYERS_RESIDUAL_H_
#define LOCKSTEP_MODELS_LAYERS_RESIDUAL_H_

#include <functional>
#include <optional>
#include <string>

#include "models/layers/dense.h"
#include "models/ops/add_norm.h"

namespace lockstep {

// The stream, [T, hidden_size]. A branch is added only when the next norm is known, so that one
// kernel can do both.
class Hidden {
 public:
  // With `fuses`, the blocks that it passes through run Lockstep's GPU kernels.
  explicit Hidden(const at::Tensor& rows, bool fuses = false)
      : stream_{rows, rows}, fuses_(fuses) {}

  bool fuses() const { return fuses_; }
  // Adds the pending branch, if there is one.
  at::Tensor Sum();

 private:
  friend class Residual;

  void AddPendingAndNorm(const NormWeights& norm, bool post_norm);

  Stream stream_;
  Branch pending_;
  bool fuses_;
};

// How a branch runs in one pass.
struct BranchPass {
  double dropout = 0;
  double drop_path = 0;
  int64_t sequences = 1;
  at::Tensor
      wanted;  // If it is defined, the branch gives only these rows, and the stream keeps them.
};

// Returns drop path's factor for each sequence, which is 0 for those that skip the branch.
at::Tensor DrawPathFactors(const BranchPass& pass, const at::TensorOptions& options);

// A branch's norm, its scale, dropout, drop path and the residual sum.
class Residual {
 public:
  // Maps the rows of so many sequences to the input of the branch's last layer. Under drop path
  // they may be fewer than the pass has.
  using Body = std::function<at::Tensor(const at::Tensor& input, int64_t sequences)>;

  // The scale may be undefined. A pre-norm starts the branch, and another follows the sum.
  Residual(NormWeights norm, bool pre_norm, at::Tensor scale)
      : norm_(std::move(norm)), pre_norm_(pre_norm), scale_(std::move(scale)) {}

  Hidden operator()(Hidden x, const BranchPass& pass, const Body& body, const Dense& last) const;

 private:
  at::Tensor OnKeptPaths(const at::Tensor& rows, const BranchPass& pass, const Body& body,
                         const Dense& last) const;

  NormWeights norm_;
  bool pre_norm_;
  at::Tensor scale_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_LAYERS_RESIDUAL_H_
