#include "trainers/optim/clip.h"

#include <torch/types.h>

#include <numeric>

#include "models/ops/cpu/operands.h"
#include "models/ops/cpu/parallel.h"
#include "models/ops/cuda/optimizers.h"
#include "trainers/optim/adamw_kernels.h"
#include "trainers/optim/chunks.h"

namespace lockstep {
namespace {

double NormOnCpu(at::TensorList tensors) {
  const std::vector<Chunk> chunks = Chunks(tensors);
  std::vector<double> sums(chunks.size());
  ParallelFor(std::ssize(chunks),
              [&](int64_t i) { sums[i] = SumOfSquares(chunks[i].In(tensors), chunks[i].count); });
  return std::sqrt(std::accumulate(sums.begin(), sums.end(), 0.0));
}

}  // namespace

void ScaleEach(at::TensorList tensors, const at::Tensor& factors, bool own_kernel) {
  if (own_kernel) return gpu::ScaleEach(tensors, factors);
  at::_foreach_mul_(tensors, factors.unbind());
}

void ClipEach(at::TensorList gradients, double max_norm, bool own_kernel) {
  ScaleEach(gradients, ClipDivisors(gradients, max_norm).reciprocal_(), own_kernel);
}

at::Tensor ClipDivisors(at::TensorList gradients, double max_norm) {
  return ((at::stack(at::_foreach_norm(gradients)) + 1e-6) / max_norm).clamp_min_(1);
}

at::Tensor ClipDivisor(at::TensorList gradients, double max_norm) {
  const bool on_cpu = std::ranges::all_of(gradients, [](const at::Tensor& gradient) {
    return IsPlainCpuFloat(gradient) && gradient.is_contiguous();
  });
  const at::Tensor norm = on_cpu ? at::scalar_tensor(NormOnCpu(gradients), at::kDouble)
                                 : at::stack(at::_foreach_norm(gradients)).norm();
  return ((norm + 1e-6) / max_norm).clamp_min_(1);
}

}  // namespace lockstep
