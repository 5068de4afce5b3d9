#include "models/ops/plain/quantize.h"

#include <limits>

namespace lockstep {

QuantizedWeight QuantizeWeight(const at::Tensor& weight) {
  const at::Tensor values = weight.detach().contiguous();
  const auto largest = [](const at::Tensor& x) { return at::maximum(x.amax(1), -x.amin(1)); };
  at::Tensor bounds = largest(values);
  if (values.size(1) > 1)
    bounds = bounds.maximum(largest(values.slice(1, 1) + values.slice(1, 0, -1)));

  // After rounding, a pair's sum is at most 128, and 128 * 255 is below 2^15.
  const at::Tensor scales = (bounds / 127).clamp_min(std::numeric_limits<float>::min());
  return {(values / scales.unsqueeze(1)).round_().to(at::kChar), scales};
}

}  // namespace lockstep
