#include <algorithm>
#include <cmath>

#include "models/ops/cuda/add_norm_kernels.h"
#include "models/ops/cuda/device.h"
#include "models/ops/cuda/row_blocks.h"

namespace lockstep::gpu {
namespace {

// Returns the factors of dropout and drop path for the columns at `offset`.
LOCKSTEP_DEVICE Columns Kept(const BranchTerms& branch, int64_t row, int64_t offset) {
  const float path = branch.kept != nullptr ? branch.kept[row / branch.rows_per_sequence] : 1;
  if (branch.key == nullptr) return {{path, path, path, path}};
  // SplitMix64 gives each of the four columns 16 bits.
  uint64_t bits = static_cast<uint64_t>(*branch.key) +
                  static_cast<uint64_t>(offset / kColumnsPerThread) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  bits ^= bits >> 31;
  const auto threshold = static_cast<uint32_t>(branch.dropout * 65536);
  const float factor = branch.dropout < 1 ? path / (1 - branch.dropout) : 0;
  return EachColumn([&](int i) { return (bits >> 16 * i & 0xffff) < threshold ? 0 : factor; });
}

template <typename T>
LOCKSTEP_DEVICE Columns Biased(const BranchTerms& branch, int64_t offset, int column) {
  return LoadColumns<T>(branch.values, offset) + LoadColumns<float>(branch.bias, column);
}

template <typename T>
LOCKSTEP_KERNEL(kMostNormThreads, 1)
void ForwardKernel(AddNormGrid grid, AddNormForward pass) {
  const int column = ThreadIndex() * kColumnsPerThread;
  const bool inside = column < grid.columns;
  const int64_t row = BlockIndex(), offset = row * grid.columns + column;
  Columns sum{};
  if (inside) sum = LoadColumns<float>(pass.residual, offset);
  if (inside && pass.branch.values != nullptr) {
    sum = sum + Biased<T>(pass.branch, offset, column) *
                    LoadColumns<float>(pass.branch.scale, column, 1) *
                    Kept(pass.branch, row, offset);
    StoreColumns<float>(pass.sum, offset, sum);
  }
  if (pass.weight == nullptr) return;

  BlockSum<float> over_row(grid.threads);
  const float mean = over_row(Total(sum)) / grid.columns;
  const Columns deviations = EachColumn([&](int i) { return inside ? sum[i] - mean : 0; });
  const float inverse =
      1 / sqrtf(over_row(Total(deviations * deviations)) / grid.columns + pass.epsilon);
  if (ThreadIndex() == 0) pass.statistics[row] = {mean, inverse};
  if (!inside) return;
  const Columns normed = EachColumn([&](int i) { return deviations[i] * inverse; }) *
                             LoadColumns<float>(pass.weight, column) +
                         LoadColumns<float>(pass.bias, column);
  StoreColumns<T>(pass.normed, offset, normed);
  StoreColumns<float>(pass.wide, offset, normed);
}

template <typename T>
LOCKSTEP_KERNEL(kMostNormThreads, 1)
void BackwardKernel(AddNormGrid grid, AddNormBackward pass) {
  const int column = ThreadIndex() * kColumnsPerThread;
  const bool inside = column < grid.columns;
  BlockSum<TwoSums> over_row(grid.threads);
  Columns d_weight{}, d_norm_bias{}, d_bias{}, d_scale{};
  for (int64_t row = BlockIndex(); row < grid.rows; row += grid.parts) {
    const int64_t offset = row * grid.columns + column;
    Columns d_sum{};
    if (inside) d_sum = LoadColumns<float>(pass.d_sum, offset);
    if (pass.weight != nullptr) {
      const RowStatistics statistics = pass.statistics[row];
      Columns unit{}, d_unit{};
      if (inside) {
        const Columns sum = LoadColumns<float>(pass.sum, offset);
        const Columns dy =
            LoadColumns<T>(pass.d_normed, offset) + LoadColumns<float>(pass.d_wide, offset);
        unit = EachColumn(
            [&](int i) { return (sum[i] - statistics.mean) * statistics.inverse_deviation; });
        d_unit = dy * LoadColumns<float>(pass.weight, column);
        d_weight = d_weight + dy * unit;
        d_norm_bias = d_norm_bias + dy;
      }
      const TwoSums sums = over_row({Total(d_unit), Total(d_unit * unit)});
      const float mean = sums.first / grid.columns, slope = sums.second / grid.columns;
      d_sum = d_sum + EachColumn([&](int i) {
                return (d_unit[i] - mean - unit[i] * slope) * statistics.inverse_deviation;
              });
    }
    if (!inside) continue;
    StoreColumns<float>(pass.d_residual, offset, d_sum);
    if (pass.d_values == nullptr) continue;
    Columns d_values = d_sum * Kept(pass.branch, row, offset);
    if (pass.branch.scale != nullptr) {
      d_scale = d_scale + d_values * Biased<T>(pass.branch, offset, column);
      d_values = d_values * LoadColumns<float>(pass.branch.scale, column);
    }
    d_bias = d_bias + d_values;
    StoreColumns<T>(pass.d_values, offset, d_values);
  }
  if (!inside) return;
  float* const part = pass.parts + int64_t{BlockIndex()} * kAddNormVectors * grid.columns + column;
  StoreColumns<float>(part, kNormWeight * grid.columns, d_weight);
  StoreColumns<float>(part, kNormBias * grid.columns, d_norm_bias);
  StoreColumns<float>(part, kBranchBias * grid.columns, d_bias);
  StoreColumns<float>(part, kBranchScale * grid.columns, d_scale);
}

}  // namespace

AddNormGrid AddNormGrid::For(ElementType type, int64_t rows, int columns, const Target& target) {
  const int threads = CeilDiv(columns, kWarpSize * kColumnsPerThread) * kWarpSize;
  // Writing a part and reading it again costs as much as two rows do, so a block takes many rows,
  // unless that would leave multiprocessors idle.
  constexpr int kRowsPerBlock = 32;
  const int64_t to_fill = std::min<int64_t>(CeilDiv(rows, kAddNormVectors), target.multiprocessors);
  const int parts = std::clamp<int64_t>(CeilDiv(rows, kRowsPerBlock), to_fill,
                                        target.multiprocessors * (1024 / threads));
  return {type, rows, columns, threads, parts, target.stream};
}

void LaunchAddNorm(const AddNormGrid& grid, const AddNormForward& pass) {
  ForType(grid.type, [&]<typename T>() {
    Launch(ForwardKernel<T>, grid.rows, grid.threads, grid.stream, grid, pass);
  });
}

void LaunchAddNorm(const AddNormGrid& grid, const AddNormBackward& pass) {
  ForType(grid.type, [&]<typename T>() {
    Launch(BackwardKernel<T>, grid.parts, grid.threads, grid.stream, grid, pass);
  });
}

}  // namespace lockstep::gpu
