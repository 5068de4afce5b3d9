#include "models/kernels/choice.h"

#include <torch/types.h>

#include <map>

#include "distributed/base/activity.h"
#include "distributed/base/log.h"
#include "models/kernels/cuda/operators.h"
#include "models/kernels/cuda/transformer.h"

namespace lockstep {
namespace {

// The float64 reference of a whole batch could take more memory than training does.
constexpr int64_t kCheckedElements = int64_t{1} << 22;
// With very few values in a channel, rounding error dominates the gradient.
constexpr int64_t kCheckedRowsPerGroup = 32;

std::vector<int64_t> CheckedShape(std::vector<int64_t> shape, int64_t groups, int64_t channels) {
  const int64_t per_image = c10::multiply_integers(shape.begin() + 1, shape.end());
  const int64_t fewest = (kCheckedRowsPerGroup * channels + per_image - 1) / per_image;
  const int64_t most = std::min(shape[0], kCheckedElements / per_image) / groups;
  shape[0] = groups * std::max(fewest, most);
  return shape;
}

struct Findings {
  bool disagrees = false;
  Timing timing;
};

Findings TryBatchNorm(const Workload& workload, bool timed) {
  const auto options = at::device(workload.device).dtype(workload.dtype);
  std::map<NormCall, int> layers;
  for (const NormCall& call : workload.norms) ++layers[call];
  Findings findings;
  for (const auto& [call, count] : layers) {
    NormCall checked = call;
    checked.shape = CheckedShape(call.shape, call.groups, call.shape[1]);
    findings.disagrees |= !BatchNormErrors(checked, options).WithinRounding();
    checked.training = checked.backward = checked.synchronized = false;
    findings.disagrees |=
        !BatchNormErrors(checked, options.dtype(workload.eval_dtype)).WithinRounding();
    if (timed) {
      const Timing timing = TimeBatchNorm(call, options);
      findings.timing.own_seconds += count * timing.own_seconds;
      findings.timing.aten_seconds += count * timing.aten_seconds;
    }
    NoteProgress();
  }
  return findings;
}

Findings TryPixels(const Workload& workload, bool timed) {
  const auto options = at::device(workload.device).dtype(workload.dtype);
  const std::vector<int64_t> checked = CheckedShape(workload.pixels, 1, 3);
  return {!PixelsErrors(checked, options).WithinRounding() ||
              !PixelsErrors(checked, options.dtype(workload.eval_dtype)).WithinRounding(),
          timed ? TimePixels(workload.pixels, options) : Timing()};
}

// Checks `small` in these types, and times `whole` in the first.
template <typename Call>
Findings Try(const Call& small, const Call& whole, c10::Device device,
             std::array<at::ScalarType, 2> types, bool timed) {
  const auto disagrees = [&](at::ScalarType type) {
    return !ErrorsOf(small, at::device(device).dtype(type)).WithinRounding();
  };
  return {disagrees(types[0]) || (types[1] != types[0] && disagrees(types[1])),
          timed ? TimingOf(whole, at::device(device).dtype(types[0])) : Timing()};
}

bool FitsTheKernels(const BlockCalls& calls) {
  return gpu::CanRunAddNorm(at::empty({1, calls.add_norm.columns})) &&
         gpu::CanRunActivate(at::empty({1, calls.activate.columns}), /*gated=*/false);
}

Findings TryBlocks(const Workload& workload, bool timed) {
  const BlockCalls& whole = *workload.blocks;
  BlockCalls small = whole;
  small.add_norm.sequences = 4;
  small.add_norm.length = 9;
  small.activate.rows = 36;
  const std::array types = {workload.dtype, workload.eval_dtype};
  const Findings norm = Try(small.add_norm, whole.add_norm, workload.device, types, timed);
  const Findings activation = Try(small.activate, whole.activate, workload.device, types, timed);
  return {norm.disagrees || activation.disagrees,
          {2 * norm.timing.own_seconds + activation.timing.own_seconds,
           2 * norm.timing.aten_seconds + activation.timing.aten_seconds}};
}

Findings TryDinoLoss(const Workload& workload, bool timed) {
  DinoCall small = *workload.dino_loss;
  small.images = 2;
  return Try(small, *workload.dino_loss, workload.device, {workload.dtype, workload.dtype}, timed);
}

// All ranks decide from the same sums, and so decide alike.
Findings OverAllRanks(const Findings& mine, Collectives& collectives) {
  const at::Tensor sums = at::tensor(
      {mine.disagrees ? 1.0 : 0.0, mine.timing.own_seconds, mine.timing.aten_seconds}, at::kDouble);
  collectives.AllReduceSum(sums);
  const double* const sum = sums.const_data_ptr<double>();
  return {sum[0] > 0, {sum[1] / collectives.size(), sum[2] / collectives.size()}};
}

struct Judge {
  bool TakesOurs(const char* name, const Findings& mine) const {
    const auto [disagrees, timing] = collectives ? OverAllRanks(mine, *collectives) : mine;
    if (disagrees) {
      const std::string problem =
          absl::StrCat("Lockstep's kernel for ", name, " disagrees with ATen's on this GPU");
      if (mode == KernelMode::kOwn) throw std::runtime_error(problem + "; use --kernels=aten");
      LogJobWarning(problem + ", and is not used");
    }
    const bool ours = !disagrees && timing.own_seconds <= timing.aten_seconds;
    LogProgress(
        absl::StrCat("=> ", name, " runs ", ours ? "Lockstep's" : "ATen's", " kernel",
                     timed ? absl::StrFormat(" (a pass takes %.2f ms in ours, %.2f ms in ATen's)",
                                             1e3 * timing.own_seconds, 1e3 * timing.aten_seconds)
                           : ""));
    return ours;
  }

  KernelMode mode;
  bool timed;
  Collectives* collectives;
};

}  // namespace

Kernels ChooseKernels(const Workload& workload, KernelMode mode, bool deterministic,
                      Collectives* collectives) {
  const bool possible = workload.device.is_cuda() && gpu::HasKernelsFor(workload.dtype);
  if (mode == KernelMode::kOwn && !possible) {
    LogJobWarning("--kernels=own has no effect: those kernels need a GPU, and have no float64");
  }
  if (!workload.device.is_cuda()) return {};
  if (mode == KernelMode::kAten || !possible) {
    LogProgress("=> all GPU kernels are ATen's");
    return {};
  }

  const Activity activity("choosing kernels");
  const bool timed = mode == KernelMode::kAuto && !deterministic;
  const Judge judge{mode, timed, collectives};
  return {.own_batch_norm = !workload.norms.empty() &&
                            judge.TakesOurs("batch norm", TryBatchNorm(workload, timed)),
          .own_pixels = !workload.pixels.empty() &&
                        judge.TakesOurs("pixel normalisation", TryPixels(workload, timed)),
          .own_blocks = workload.blocks && FitsTheKernels(*workload.blocks) &&
                        judge.TakesOurs("the transformer block", TryBlocks(workload, timed)),
          .own_dino_loss =
              workload.dino_loss && judge.TakesOurs("DINO's loss", TryDinoLoss(workload, timed))};
}

bool ChooseAdamWKernel(c10::Device device, KernelMode mode, bool deterministic,
                       Collectives* collectives) {
  if (mode == KernelMode::kAten) return false;
  const Activity activity("choosing kernels");
  const Judge judge{mode, mode == KernelMode::kAuto && !deterministic, collectives};
  const AdamWCall call{.sizes = {768, 768 * 768, 5, 9001}, .steps = 3};
  return judge.TakesOurs("AdamW", Try(AdamWCall{.sizes = {5, 9001}, .steps = 3}, call, device,
                                      {at::kBFloat16, at::kHalf}, judge.timed));
}

}  // namespace lockstep
