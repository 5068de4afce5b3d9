#include "models/ops/cuda/device.h"
#include "models/ops/cuda/scale_kernels.h"
#include "models/ops/cuda/tensor_table.h"

namespace lockstep::gpu {
namespace {

using Table = TensorTable<ScaledTensor, 128>;
static_assert(sizeof(Table) <= kMostArgumentBytes);

constexpr int kThreads = 256;
constexpr int kPerThread = Table::kChunk / kThreads;

LOCKSTEP_KERNEL(kThreads, 4)
void ScaleKernel(Table table) {
  const auto [tensor, start, end] = table.OfThisBlock();
  const int64_t first = start + ThreadIndex();
  float values[kPerThread] = {};
  LOCKSTEP_UNROLL
  for (int i = 0; i < kPerThread; ++i) {
    if (first + i * kThreads < end) values[i] = tensor.values[first + i * kThreads];
  }
  const float factor = *tensor.factor;
  LOCKSTEP_UNROLL
  for (int i = 0; i < kPerThread; ++i) {
    if (first + i * kThreads < end) tensor.values[first + i * kThreads] = values[i] * factor;
  }
}

}  // namespace

void LaunchScaleEach(std::span<const ScaledTensor> tensors, const Target& target) {
  Table::LaunchAll(tensors, [&](const Table& table, int64_t blocks) {
    Launch(ScaleKernel, blocks, kThreads, target.stream, table);
  });
}

}  // namespace lockstep::gpu
