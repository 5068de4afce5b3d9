#include <algorithm>
#include <cmath>

#include "models/ops/cuda/batch_norm_blocks.h"
#include "models/ops/cuda/batch_norm_kernels.h"
#include "models/ops/cuda/device.h"

namespace lockstep::gpu {
namespace {

constexpr int kMinRowsPerThread = 4;
constexpr int kJoinWidth = 2;

template <typename T, int kWidth>
LOCKSTEP_KERNEL(kThreads, kResidentBlocks)
void MomentsKernel(BatchNormGrid grid, const void* x, Moments* parts) {
  const Work<kWidth> work(grid, BlockIndex());
  PerChannel<Moments, kWidth> mine{};
  float count = 0;
  work.template ForEachRow<8>(
      /*last_first=*/true, [&](int row) { return Load<T, kWidth>(x, work.Offset(row)); },
      [&](int /*row*/, const Vector<T, kWidth>& values) {
        // Welford's update stays accurate when the mean is far larger than the std.
        const float share = 1 / ++count;
        LOCKSTEP_UNROLL
        for (int i = 0; i < kWidth; ++i) {
          Moments& moments = mine.of[i];
          const float delta = values[i] - moments.mean;
          moments.count = count;
          moments.mean += delta * share;
          moments.squared_deviations += delta * (values[i] - moments.mean);
        }
      });
  WritePart(work, mine, parts);
}

template <typename Partial>
LOCKSTEP_KERNEL(kThreads, kResidentBlocks)
void JoinKernel(BatchNormGrid grid, Parts<Partial> parts, Partial* joined) {
  const Work<kJoinWidth> work(grid, BlockIndex());
  const Partial total = JoinSlices(work, MergeSlice(work, parts, work.group));
  if (work.has_total()) joined[work.group * grid.channels + work.joined_channel] = total;
}

// y = (x - mean) * scale + bias
struct Normalization {
  float mean;
  float scale;
  float bias;
};

// Only threads that have a total call this. The first part's block also saves the statistics.
template <int kWidth>
LOCKSTEP_DEVICE Normalization NormalizationOf(const Work<kWidth>& work, const Moments& moments,
                                              const BatchNormForward& forward) {
  const int channel = work.joined_channel;
  const bool training = forward.moments.data != nullptr;
  const float mean = training ? moments.mean : forward.running_mean[channel];
  const float variance =
      training ? moments.squared_deviations / moments.count : forward.running_var[channel];
  const float inverse_std = 1 / sqrtf(variance + forward.epsilon);
  if (work.part == 0) {
    forward.statistics[work.group * work.grid.channels + channel] = {moments.count, mean,
                                                                     inverse_std};
  }
  if (training && work.part == 0 && work.group == 0) {
    const float unbiased = moments.squared_deviations / fmaxf(moments.count - 1, 1);
    forward.running_mean[channel] += forward.momentum * (mean - forward.running_mean[channel]);
    forward.running_var[channel] += forward.momentum * (unbiased - forward.running_var[channel]);
    if (channel == 0 && forward.num_batches_tracked != nullptr) ++*forward.num_batches_tracked;
  }
  return {mean, inverse_std * forward.weight[channel], forward.bias[channel]};
}

template <typename T, int kWidth>
LOCKSTEP_KERNEL(kThreads, kResidentBlocks)
void ForwardKernel(BatchNormGrid grid, BatchNormForward forward) {
  const Work<kWidth> work(grid, BlockIndex());
  const Moments moments = JoinSlices(work, MergeSlice(work, forward.moments, work.group));
  const PerChannel<Normalization, kWidth> mine = Distribute(
      work, work.has_total() ? NormalizationOf(work, moments, forward) : Normalization{});

  struct Inputs {
    Vector<T, kWidth> x, residual;
  };
  work.template ForEachRow<4>(
      /*last_first=*/false,
      [&](int row) {
        Inputs inputs{Load<T, kWidth>(forward.x, work.Offset(row)), {}};
        if (forward.residual != nullptr) {
          inputs.residual = Load<T, kWidth>(forward.residual, work.Offset(row));
        }
        return inputs;
      },
      [&](int row, const Inputs& inputs) {
        Vector<T, kWidth> y;
        unsigned mask = 0;
        LOCKSTEP_UNROLL
        for (int i = 0; i < kWidth; ++i) {
          const auto [mean, scale, bias] = mine.of[i];
          const float value = (inputs.x[i] - mean) * scale + bias + inputs.residual[i];
          const bool clipped = forward.relu && value <= 0;  // A NaN passes, as in ATen.
          y.Set(i, clipped ? 0 : value);
          mask |= clipped ? 0 : 1U << i;
        }
        Store(forward.y, work.Offset(row), y);
        if (forward.mask != nullptr) forward.mask[work.MaskOffset(row)] = mask;
      });
}

template <typename T, int kWidth>
struct BackwardInputs {
  static LOCKSTEP_DEVICE BackwardInputs At(const Work<kWidth>& work, const BatchNormSaved& saved,
                                           int row) {
    return {Load<T, kWidth>(saved.dy, work.Offset(row)), Load<T, kWidth>(saved.x, work.Offset(row)),
            saved.mask != nullptr ? saved.mask[work.MaskOffset(row)] : ~0U};
  }

  // Returns dy after the ReLU's backward pass.
  LOCKSTEP_DEVICE float Gradient(int index) const {
    return (mask >> index & 1) != 0 ? dy[index] : 0;
  }

  Vector<T, kWidth> dy, x;
  unsigned mask;
};

template <typename T, int kWidth>
LOCKSTEP_KERNEL(kThreads, kResidentBlocks)
void GradientSumsKernel(BatchNormGrid grid, BatchNormSaved saved, GradientSums* parts) {
  const Work<kWidth> work(grid, BlockIndex());
  PerChannel<float, kWidth> means{};
  if (work.channel < grid.channels) {
    const Statistics* const statistics = saved.statistics + work.group * grid.channels;
    LOCKSTEP_UNROLL
    for (int i = 0; i < kWidth; ++i) means.of[i] = statistics[work.channel + i].mean;
  }
  PerChannel<GradientSums, kWidth> mine{};
  using Inputs = BackwardInputs<T, kWidth>;
  work.template ForEachRow<4>(
      /*last_first=*/true, [&](int row) { return Inputs::At(work, saved, row); },
      [&](int /*row*/, const Inputs& inputs) {
        LOCKSTEP_UNROLL
        for (int i = 0; i < kWidth; ++i) {
          mine.of[i].dy += inputs.Gradient(i);
          mine.of[i].dy_deviations += inputs.Gradient(i) * (inputs.x[i] - means.of[i]);
        }
      });
  WritePart(work, mine, parts);
}

template <int kWidth>
LOCKSTEP_DEVICE void WriteParameterGradients(const Work<kWidth>& work, const BatchNormSaved& saved,
                                             const BatchNormBackward& backward) {
  const int channel = work.joined_channel;
  GradientSums slice{};
  for (int group = 0; group < work.grid.groups && channel < work.grid.channels; ++group) {
    const GradientSums sums = MergeSlice(work, backward.local_sums, group);
    const float inverse_std = saved.statistics[group * work.grid.channels + channel].inverse_std;
    slice = Merge(slice, {sums.dy, sums.dy_deviations * inverse_std});
  }
  const GradientSums total = JoinSlices(work, slice);
  if (!work.has_total()) return;
  backward.d_bias[channel] = total.dy;
  backward.d_weight[channel] = total.dy_deviations;
}

// dx = dy * scale - (x - mean) * slope - shift
struct InputGradient {
  float mean;
  float scale;
  float slope;
  float shift;
};

// The first grid.tiles blocks write the gradients of the weight and bias, and the others dx.
template <typename T, int kWidth>
LOCKSTEP_KERNEL(kThreads, kResidentBlocks)
void BackwardKernel(BatchNormGrid grid, BatchNormSaved saved, BatchNormBackward backward) {
  if (BlockIndex() < grid.tiles) {
    return WriteParameterGradients(Work<kWidth>(grid, BlockIndex()), saved, backward);
  }
  const Work<kWidth> work(grid, BlockIndex() - grid.tiles);
  const GradientSums sums = JoinSlices(work, MergeSlice(work, backward.batch_sums, work.group));
  InputGradient of_channel{};
  if (work.has_total()) {
    const auto [count, mean, inverse_std] =
        saved.statistics[work.group * grid.channels + work.joined_channel];
    const float scale = inverse_std * backward.weight[work.joined_channel];
    const float share = scale / fmaxf(count, 1);  // In evaluation the count and the sums are 0.
    of_channel = {mean, scale, sums.dy_deviations * inverse_std * inverse_std * share,
                  sums.dy * share};
  }
  const PerChannel<InputGradient, kWidth> mine = Distribute(work, of_channel);

  using Inputs = BackwardInputs<T, kWidth>;
  work.template ForEachRow<3>(
      /*last_first=*/false, [&](int row) { return Inputs::At(work, saved, row); },
      [&](int row, const Inputs& inputs) {
        Vector<T, kWidth> dx, d_residual;
        LOCKSTEP_UNROLL
        for (int i = 0; i < kWidth; ++i) {
          const auto [mean, scale, slope, shift] = mine.of[i];
          dx.Set(i, inputs.Gradient(i) * scale - (inputs.x[i] - mean) * slope - shift);
          d_residual.Set(i, inputs.Gradient(i));
        }
        Store(backward.dx, work.Offset(row), dx);
        if (backward.d_residual != nullptr)
          Store(backward.d_residual, work.Offset(row), d_residual);
      });
}

int64_t Blocks(const BatchNormGrid& grid) { return int64_t{grid.groups} * grid.parts * grid.tiles; }

template <typename Partial>
void Join(BatchNormGrid grid, Parts<Partial> parts, Partial* joined) {
  grid.parts = 1;
  grid.tiles = CeilDiv(grid.channels, Work<kJoinWidth>::kTile);
  Launch(JoinKernel<Partial>, Blocks(grid), kThreads, grid.stream, grid, parts, joined);
}

// Returns how many parts fill the fewest waves of blocks to seven eighths, where a wave has
// `places`.
int64_t PartsToFill(int64_t places, int64_t blocks_per_part) {
  for (int64_t all_places = places;; all_places += places) {
    const int64_t parts = all_places / blocks_per_part;
    if (8 * parts * blocks_per_part >= 7 * all_places) return parts;
  }
}

}  // namespace

BatchNormGrid BatchNormGrid::For(ElementType type, int groups, int rows, int channels,
                                 const Target& target) {
  const int width = channels % VectorWidth(type) == 0 ? VectorWidth(type) : 1;
  const int tiles = CeilDiv(channels, kLanes * width);
  const int parts =
      std::min<int64_t>(PartsToFill(target.multiprocessors * kResidentBlocks, groups * tiles),
                        CeilDiv(rows, kRowsAtOnce * kMinRowsPerThread));
  return {type, groups, rows, channels, width, tiles, std::max(parts, 1), target.stream};
}

int64_t BatchNormGrid::MaskBytes() const { return int64_t{groups} * tiles * rows * kLanes; }

void LaunchReduce(const BatchNormGrid& grid, const void* x, Moments* parts) {
  ForElements(grid.type, grid.width > 1, [&]<typename T, int kWidth>() {
    Launch(MomentsKernel<T, kWidth>, Blocks(grid), kThreads, grid.stream, grid, x, parts);
  });
}

void LaunchReduce(const BatchNormGrid& grid, const BatchNormSaved& saved, GradientSums* parts) {
  ForElements(grid.type, grid.width > 1, [&]<typename T, int kWidth>() {
    Launch(GradientSumsKernel<T, kWidth>, Blocks(grid), kThreads, grid.stream, grid, saved, parts);
  });
}

void LaunchJoin(const BatchNormGrid& grid, Parts<Moments> parts, Moments* joined) {
  Join(grid, parts, joined);
}

void LaunchJoin(const BatchNormGrid& grid, Parts<GradientSums> parts, GradientSums* joined) {
  Join(grid, parts, joined);
}

void LaunchForward(const BatchNormGrid& grid, const BatchNormForward& forward) {
  ForElements(grid.type, grid.width > 1, [&]<typename T, int kWidth>() {
    Launch(ForwardKernel<T, kWidth>, Blocks(grid), kThreads, grid.stream, grid, forward);
  });
}

void LaunchBackward(const BatchNormGrid& grid, const BatchNormSaved& saved,
                    const BatchNormBackward& backward) {
  ForElements(grid.type, grid.width > 1, [&]<typename T, int kWidth>() {
    Launch(BackwardKernel<T, kWidth>, grid.tiles + Blocks(grid), kThreads, grid.stream, grid, saved,
           backward);
  });
}

}  // namespace lockstep::gpu
