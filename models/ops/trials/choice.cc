#include "models/ops/trials/choice.h"

#include <torch/types.h>

#include <map>
#include <set>

#include "distributed/base/activity.h"
#include "distributed/base/log.h"
#include "models/ops/cuda/operators.h"
#include "models/ops/cuda/transformer.h"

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

template <typename Call>
bool Disagrees(const Call& call, c10::Device device, const std::set<at::ScalarType>& types) {
  return std::ranges::any_of(types, [&](at::ScalarType type) {
    return !ErrorsOf(call, at::device(device).dtype(type)).WithinRounding();
  });
}

bool FitsTheKernels(const BlockCalls& calls) {
  return gpu::CanRunAddNorm(at::empty({1, calls.add_norm.columns})) &&
         gpu::CanRunActivate(at::empty({1, calls.activate.columns}), /*gated=*/false);
}

Findings TryBlocks(const Workload& workload, bool timed) {
  Findings findings;
  BlockCalls small = *workload.blocks;
  small.add_norm.sequences = 4;
  small.add_norm.length = 9;
  small.activate.rows = 36;
  const std::set types = {workload.dtype, workload.eval_dtype};
  for (const bool form : {false, true}) {
    small.add_norm.post_norm = small.activate.gated = form;
    findings.disagrees |= Disagrees(small.add_norm, workload.device, types) ||
                          Disagrees(small.activate, workload.device, types);
  }
  // Only a whole batch gives a block of the grid many rows.
  findings.disagrees |= Disagrees(workload.blocks->add_norm, workload.device, {workload.dtype}) ||
                        Disagrees(workload.blocks->activate, workload.device, {workload.dtype});
  if (!timed) return findings;
  const auto options = at::device(workload.device).dtype(workload.dtype);
  const Timing norm = TimingOf(workload.blocks->add_norm, options),
               activation = TimingOf(workload.blocks->activate, options);
  findings.timing = {2 * norm.own_seconds + activation.own_seconds,
                     2 * norm.aten_seconds + activation.aten_seconds};
  return findings;
}

Findings TryDinoLoss(const Workload& workload, bool timed) {
  DinoCall small = *workload.dino_loss;
  small.images = 2;
  return {Disagrees(small, workload.device, {workload.dtype}),
          timed ? TimingOf(*workload.dino_loss, at::device(workload.device).dtype(workload.dtype))
                : Timing()};
}

// Returns the sizes of the first of a model's tensors.
std::vector<int64_t> TimedSizes(const std::vector<int64_t>& sizes) {
  constexpr int64_t kTimedElements = int64_t{1} << 24;
  constexpr size_t kTimedTensors = 48;
  std::vector<int64_t> timed;
  for (int64_t left = kTimedElements; const int64_t size : sizes) {
    if (left > 0 && timed.size() < kTimedTensors) left -= timed.emplace_back(std::min(size, left));
  }
  return timed;
}

Findings TryScaling(const ScaleCall& whole, c10::Device device, bool timed) {
  return {Disagrees(ScaleCall{{5, 9001}}, device, {at::kFloat}),
          timed ? TimingOf(ScaleCall{TimedSizes(whole.sizes)}, at::device(device)) : Timing()};
}

Findings TryAdamW(const AdamWCall& whole, c10::Device device, bool timed) {
  Findings findings;
  for (const bool clips_each : {false, true})
    findings.disagrees |= Disagrees(AdamWCall{{5, 9001}, whole.form, /*steps=*/3, clips_each},
                                    device, {at::kBFloat16, at::kHalf});
  if (!timed) return findings;
  const AdamWCall part{TimedSizes(whole.sizes), whole.form};
  findings.timing = TimingOf(part, at::device(device).dtype(at::kBFloat16));
  return findings;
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
  // Runs `trial(arguments..., timed)`, and decides from its findings on all ranks.
  bool TakesOurs(const char* name, const auto& trial, const auto&... arguments) const {
    if (mode == KernelMode::kAten) return false;
    const Activity activity("choosing kernels");
    const bool timed = mode == KernelMode::kAuto && !deterministic;
    const Findings mine = trial(arguments..., timed);
    const auto [disagrees, timing] = collectives ? OverAllRanks(mine, *collectives) : mine;
    if (disagrees) {
      const std::string problem =
          absl::StrCat("Lockstep's kernel for ", name, " disagrees with ATen's on this GPU");
      if (mode == KernelMode::kOwn) throw std::runtime_error(problem + "; use --kernels=aten");
      LogJobWarning(problem + ", and is not used");
    }
    const bool ours = !disagrees && timing.own_seconds <= timing.aten_seconds;
    if (!is_logged) return ours;
    LogProgress(
        absl::StrCat("=> ", name, " runs ", ours ? "Lockstep's" : "ATen's", " kernel",
                     timed ? absl::StrFormat(" (a pass takes %.2f ms in ours, %.2f ms in ATen's)",
                                             1e3 * timing.own_seconds, 1e3 * timing.aten_seconds)
                           : ""));
    return ours;
  }

  KernelMode mode;
  bool deterministic;
  Collectives* collectives;
  bool is_logged = true;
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
    if (workload.is_logged) LogProgress("=> all GPU kernels are ATen's");
    return {};
  }

  const Judge judge{mode, deterministic, collectives, workload.is_logged};
  return {
      .own_batch_norm =
          !workload.norms.empty() && judge.TakesOurs("batch norm", TryBatchNorm, workload),
      .own_pixels =
          !workload.pixels.empty() && judge.TakesOurs("pixel normalisation", TryPixels, workload),
      .own_blocks = workload.blocks && FitsTheKernels(*workload.blocks) &&
                    judge.TakesOurs("the transformer block", TryBlocks, workload),
      .own_dino_loss = workload.dino_loss && judge.TakesOurs("DINO's loss", TryDinoLoss, workload)};
}

bool ChooseAdamWKernel(const AdamWCall& call, c10::Device device, KernelMode mode,
                       bool deterministic, Collectives* collectives) {
  const Judge judge{mode, deterministic, collectives};
  return judge.TakesOurs("AdamW", TryAdamW, call, device);
}

bool ChooseScaleKernel(const ScaleCall& call, c10::Device device, KernelMode mode,
                       bool deterministic, Collectives* collectives) {
  const Judge judge{mode, deterministic, collectives};
  return judge.TakesOurs("the scaling of each gradient", TryScaling, call, device);
}

}  // namespace lockstep
