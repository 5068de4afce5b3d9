#include "models/ops/trials/measures.h"

#include <torch/types.h>

#include "distributed/gpus/stopwatch.h"

namespace lockstep {

at::Generator OwnGenerator(c10::Device device) {
  at::Generator generator = at::globalContext().defaultGenerator(device).clone();
  generator.set_current_seed(0);
  return generator;
}

Errors Compare(const std::vector<at::Tensor>& actual, const std::vector<at::Tensor>& exact) {
  Errors errors;
  for (size_t i = 0; i < exact.size(); ++i) {
    const at::ScalarType type = actual[i].scalar_type();
    const double epsilon = type == at::kBFloat16 ? 0x1p-7 : type == at::kHalf ? 0x1p-10 : 0x1p-23;
    const at::Tensor largest = exact[i].abs().max().clamp_min(1e-30);
    const auto error = ((actual[i] - exact[i]).abs().max() / largest).item<double>();
    double& worst = type == at::kFloat ? errors.in_float32 : errors.in_16_bits;
    worst = std::isnan(error) ? INFINITY : std::max(worst, error / epsilon);
  }
  return errors;
}

double Seconds(c10::Device device, const std::function<void()>& work) {
  constexpr int kTimedRuns = 3;
  work();
  Stopwatch stopwatch(device);
  stopwatch.Start();
  for (int run = 0; run < kTimedRuns; ++run) work();
  stopwatch.Stop();
  return stopwatch.TakeSeconds() / kTimedRuns;
}

at::Tensor Exactly(const at::Tensor& tensor) {
  return tensor.defined() ? tensor.detach().to(at::kDouble, /*non_blocking=*/false, /*copy=*/true)
                          : tensor;
}

}  // namespace lockstep
