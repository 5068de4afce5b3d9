// The end of a transformer's branch and the LayerNorm after it, in one pass each way:
//
//   sum = residual + dropout((values + bias) * scale) * kept,  normed = LayerNorm(sum).
//
// A null pointer leaves its term or its result out. Arrays of void have the type of the grid.

#ifndef LOCKSTEP_MODELS_OPS_CUDA_ADD_NORM_KERNELS_H_
#define LOCKSTEP_MODELS_OPS_CUDA_ADD_NORM_KERNELS_H_

#include <cstdint>

#include "models/ops/cuda/launch.h"

namespace lockstep::gpu {

// One block works on a whole row.
inline constexpr int kMostNormThreads = 512;
inline constexpr int kMostNormColumns = kMostNormThreads * kColumnsPerThread;

struct AddNormGrid {
  static AddNormGrid For(ElementType type, int64_t rows, int columns, const Target& target);

  ElementType type;
  int64_t rows;
  int columns;
  int threads;
  int parts;  // The backward pass has this many blocks, each of which sums its own rows.
  void* stream;
};

struct BranchTerms {
  const void* values;  // The backward pass reads them only if there is a scale.
  const float* bias;
  const float* scale;
  const float* kept;  // Drop path's factor for each sequence.
  int64_t rows_per_sequence;
  // The mask of dropout is a hash of this key and each element's index, so it is never stored.
  const int64_t* key;
  float dropout;
};

struct RowStatistics {
  float mean;
  float inverse_deviation;
};

struct AddNormForward {
  const float* residual;
  BranchTerms branch;
  const float* weight;  // Without it there is no norm.
  const float* bias;
  float epsilon;
  float* sum;
  void* normed;
  float* wide;  // The same as `normed`, in float32.
  RowStatistics* statistics;
};

// The gradients of the vectors, in the order in which each part holds them.
enum AddNormVector { kNormWeight, kNormBias, kBranchBias, kBranchScale, kAddNormVectors };

struct AddNormBackward {
  const float* d_sum;
  const void* d_normed;
  const float* d_wide;
  const float* sum;
  const RowStatistics* statistics;
  const float* weight;
  BranchTerms branch;
  float* d_residual;
  void* d_values;
  float* parts;  // [parts, kAddNormVectors, columns]
};

void LaunchAddNorm(const AddNormGrid& grid, const AddNormForward& pass);
void LaunchAddNorm(const AddNormGrid& grid, const AddNormBackward& pass);

}  // namespace lockstep::gpu

#endif  // LOCKSTEP_MODELS_OPS_CUDA_ADD_NORM_KERNELS_H_
