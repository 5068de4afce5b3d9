// Lets one launch work on many tensors, with a block for each chunk of each.

#ifndef LOCKSTEP_MODELS_OPS_CUDA_TENSOR_TABLE_H_
#define LOCKSTEP_MODELS_OPS_CUDA_TENSOR_TABLE_H_

#include <cstdint>
#include <span>

#include "models/ops/cuda/device.h"

namespace lockstep::gpu {

// It is an argument of the launch, so a step uploads nothing. A Tensor has a `count` of elements.
template <typename Tensor, int kMostTensors>
struct TensorTable {
  static constexpr int kChunk = 4096;

  struct Chunk {
    Tensor tensor;
    int64_t start, end;
  };

  // Calls launch(table, blocks) for as few tables as hold the tensors.
  template <typename Launcher>
  static void LaunchAll(std::span<const Tensor> all, const Launcher& launch) {
    for (auto next = all.begin(); next != all.end();) {
      TensorTable table{};
      int64_t blocks = 0;
      for (; next != all.end() && table.count < kMostTensors; ++next) {
        if (next->count == 0) continue;
        table.first_blocks[table.count] = blocks;
        table.tensors[table.count++] = *next;
        blocks += CeilDiv(next->count, kChunk);
      }
      if (blocks > 0) launch(table, blocks);
    }
  }

  LOCKSTEP_DEVICE Chunk OfThisBlock() const {
    int number = 0;
    while (number + 1 < count && first_blocks[number + 1] <= BlockIndex()) ++number;
    const Tensor tensor = tensors[number];
    const int64_t start = int64_t{BlockIndex() - first_blocks[number]} * kChunk;
    return {tensor, start, start + kChunk < tensor.count ? start + kChunk : tensor.count};
  }

  Tensor tensors[kMostTensors];
  int first_blocks[kMostTensors];
  int count;
};

inline constexpr int kMostArgumentBytes = 4096;  // CUDA's limit for one launch.

}  // namespace lockstep::gpu

#endif  // LOCKSTEP_MODELS_OPS_CUDA_TENSOR_TABLE_H_
