#ifndef LOCKSTEP_TRAINERS_OPTIM_CHUNKS_H_
#define LOCKSTEP_TRAINERS_OPTIM_CHUNKS_H_

#include <ATen/core/Tensor.h>

#include <algorithm>
#include <vector>

namespace lockstep {

// A piece of one tensor of a list, for one thread. The cut depends on the sizes alone.
struct Chunk {
  float* In(at::TensorList tensors) const { return tensors[tensor].data_ptr<float>() + first; }

  size_t tensor;
  int64_t first;
  int64_t count;
};

inline std::vector<Chunk> Chunks(at::TensorList tensors) {
  constexpr int64_t kLength = 1 << 17;
  std::vector<Chunk> chunks;
  for (size_t i = 0; i < tensors.size(); ++i) {
    TORCH_CHECK(tensors[i].is_non_overlapping_and_dense(), "a gradient has gaps in memory");
    for (int64_t first = 0; first < tensors[i].numel(); first += kLength) {
      chunks.push_back({i, first, std::min(kLength, tensors[i].numel() - first)});
    }
  }
  return chunks;
}

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_OPTIM_CHUNKS_H_
