// Channels-last batch norm over groups of rows, with the residual add and the ReLU.
//
// Each direction takes two launches. In the first, a block reduces its part of a group's rows for
// a tile of channels. In the second, every block joins those parts again for itself, in a fixed
// order, and then streams over its rows. No atomics are used, so results repeat bit for bit. For
// SyncBatchNorm the parts that the second launch joins are those of the ranks.

#ifndef LOCKSTEP_MODELS_OPS_CUDA_BATCH_NORM_KERNELS_H_
#define LOCKSTEP_MODELS_OPS_CUDA_BATCH_NORM_KERNELS_H_

#include <cstdint>

#include "models/ops/cuda/launch.h"

namespace lockstep::gpu {

// These two are one channel's partial sums over some rows, in the forward and the backward pass.
struct Moments {
  float count;
  float mean;
  float squared_deviations;
};
struct GradientSums {
  float dy;
  float dy_deviations;  // The sum of dy * (x - mean).
};

// The forward pass saves this for each channel of each group.
struct Statistics {
  float count;
  float mean;
  float inverse_std;
};

// [groups, parts, channels]
template <typename Partial>
struct Parts {
  const Partial* data;
  int count;
};

// Beyond this many parts, one launch of Join costs less than joining them in every block.
inline constexpr int kMaxPartsToJoinInPlace = 64;

// How blocks share out activations of the shape [groups, rows, channels]. Those must start at a
// multiple of kVectorBytes.
struct BatchNormGrid {
  static BatchNormGrid For(ElementType type, int groups, int rows, int channels,
                           const Target& target);

  // Returns the size of the ReLU's mask, which has a bit for each element.
  int64_t MaskBytes() const;

  ElementType type;
  int groups;
  int rows;
  int channels;
  int width;  // One thread handles this many channels.
  int tiles;  // The channels are split into this many tiles.
  int parts;  // A group's rows are split into this many parts.
  void* stream;
};

struct BatchNormForward {
  const void* x;
  const void* residual;    // May be null.
  Parts<Moments> moments;  // If its data is null, the running statistics are used unchanged.
  const float* weight;
  const float* bias;
  float* running_mean;  // Only the first group updates the running statistics.
  float* running_var;
  int64_t* num_batches_tracked;  // May be null.
  float momentum;
  float epsilon;
  bool relu;
  void* y;
  Statistics* statistics;  // [groups, channels]
  uint8_t* mask;           // Null unless a backward pass will need it.
};

// Both launches of the backward pass read these.
struct BatchNormSaved {
  const void* dy;
  const void* x;
  const Statistics* statistics;
  const uint8_t* mask;  // Null without a ReLU.
};

struct BatchNormBackward {
  const float* weight;
  Parts<GradientSums> local_sums;  // These cover this rank's rows.
  Parts<GradientSums> batch_sums;  // These cover the whole group, and are null in evaluation.
  void* dx;
  void* d_residual;  // May be null.
  float* d_weight;
  float* d_bias;
};

// These two write grid.parts parts.
void LaunchReduce(const BatchNormGrid& grid, const void* x, Moments* parts);
void LaunchReduce(const BatchNormGrid& grid, const BatchNormSaved& saved, GradientSums* parts);

// These two join each group's parts into one.
void LaunchJoin(const BatchNormGrid& grid, Parts<Moments> parts, Moments* joined);
void LaunchJoin(const BatchNormGrid& grid, Parts<GradientSums> parts, GradientSums* joined);

void LaunchForward(const BatchNormGrid& grid, const BatchNormForward& forward);
void LaunchBackward(const BatchNormGrid& grid, const BatchNormSaved& saved,
                    const BatchNormBackward& backward);

}  // namespace lockstep::gpu

#endif  // LOCKSTEP_MODELS_OPS_CUDA_BATCH_NORM_KERNELS_H_
