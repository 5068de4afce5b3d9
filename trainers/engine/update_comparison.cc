#include "trainers/engine/update_comparison.h"

#include <torch/types.h>

#include <cfloat>
#include <cmath>

#include "distributed/base/activity.h"

namespace lockstep {
namespace {

// Attention's backward pass adds with atomics, which in 16 bits moves the gradients by up to about
// a hundredth. A stale input or a missing launch changes an update entirely.
constexpr double kLossTolerance = 1e-3;
constexpr double kChangeTolerance = 0.1;

at::Tensor CopyOnHost(const at::Tensor& tensor) {
  NoteProgress();
  return tensor.detach().to(c10::kCPU, /*non_blocking=*/false, /*copy=*/true);
}

double Norm(const at::Tensor& x) { return x.to(at::kFloat).norm().item<double>(); }

}  // namespace

UpdateComparison::UpdateComparison(const UpdatedState& state) {
  for (const std::vector<at::Tensor>& tensors : state) {
    Group& group = groups_.emplace_back(tensors);
    std::ranges::transform(tensors, std::back_inserter(group.copies), CopyOnHost);
  }
}

void UpdateComparison::Rewind(const at::Tensor& first_loss) {
  first_loss_ = first_loss.item<double>();
  for (Group& group : groups_) {
    double change = 0, size = 0;
    for (size_t i = 0; i < group.tensors.size(); ++i) {
      const at::Tensor before = std::exchange(group.copies[i], CopyOnHost(group.tensors[i]));
      group.tensors[i].detach().copy_(before);
      size = std::hypot(size, Norm(before));
      change = std::hypot(change, Norm(before.sub_(group.copies[i])));
    }
    // Early in a warm-up, the whole change is no larger than the weights' rounding.
    group.allowed_error = kChangeTolerance * change + FLT_EPSILON * size;
  }
}

// The comparisons are written so that a NaN fails them.
bool UpdateComparison::Agrees(const at::Tensor& second_loss) const {
  const auto agrees = [](const Group& group) {
    double error = 0;
    for (size_t i = 0; i < group.tensors.size(); ++i)
      error = std::hypot(error, Norm(CopyOnHost(group.tensors[i]).sub_(group.copies[i])));
    return std::isfinite(error) && error <= group.allowed_error;
  };
  const auto loss = second_loss.item<double>();
  return std::abs(first_loss_ - loss) <= kLossTolerance * std::abs(loss) &&
         std::ranges::all_of(groups_, agrees);
}

}  // namespace lockstep
