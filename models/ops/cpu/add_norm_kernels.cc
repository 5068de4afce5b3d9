#include "models/ops/cpu/add_norm_kernels.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/ops/cpu/add_norm_kernels.cc"
// clang-format off: foreach_target.h compiles this file for each instruction set, and comes first.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include "models/ops/cpu/elementwise-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

template <typename Count>
HWY_INLINE auto ReadIfSet(const float* from, int64_t i, Count count, float otherwise = 0) {
  return from != nullptr ? Read(from + i, count) : All(otherwise);
}

// Returns what drop path and dropout multiply a vector of the branch by.
HWY_INLINE auto RandomFactors(const AddNormOperands& operands, float kept, int64_t element) {
  return operands.mask.probability > 0 ? All(kept) * DropoutFactors(operands.mask, element)
                                       : All(kept);
}

HWY_INLINE float KeptFactor(const AddNormOperands& operands, int64_t row) {
  return operands.kept != nullptr ? operands.kept[row / operands.rows_per_sequence] : 1;
}

void AddNormRows(AddNormOperands operands, int64_t first, int64_t count, const float* residual,
                 Activations normed, float* normed_floats) {
  const int64_t columns = operands.columns;
  for (int64_t row = first; row < first + count; ++row) {
    const int64_t start = row * columns;
    const float kept = KeptFactor(operands, row);
    float* const sum = operands.sum + start;
    auto total = All(0), squares = All(0);
    ForEachVector(columns, [&](int64_t i, auto some) HWY_ATTR {
      auto value = Read(residual + start + i, some);
      if (operands.branch) {
        value = hn::MulAdd(
            Read(operands.branch, start + i, some) * ReadIfSet(operands.scale, i, some, 1),
            RandomFactors(operands, kept, start + i), value);
        Write(value, sum + i, some);
        PrefetchAhead(operands.branch, start + i);
        PrefetchAhead({sum}, i);
      }
      total += value;
      PrefetchAhead({const_cast<float*>(residual)}, start + i);
    });
    if (operands.weight == nullptr) continue;

    const float mean = operands.statistics[2 * row] = hn::ReduceSum(Floats(), total) / columns;
    ForEachVector(columns, [&](int64_t i, auto some) HWY_ATTR {
      const auto centred = Read(sum + i, some, All(mean)) - All(mean);
      squares = hn::MulAdd(centred, centred, squares);
    });
    const float inverse_std = operands.statistics[2 * row + 1] =
        1 / std::sqrt(hn::ReduceSum(Floats(), squares) / columns + operands.epsilon);

    ForEachVector(columns, [&](int64_t i, auto some) HWY_ATTR {
      const auto value =
          hn::MulAdd((Read(sum + i, some) - All(mean)) * All(inverse_std),
                     Read(operands.weight + i, some), ReadIfSet(operands.bias, i, some));
      Write(value, normed, start + i, some);
      if (normed_floats != nullptr) Write(value, normed_floats + start + i, some);
    });
  }
}

// Writes the gradient that the norm passes to one row of the sum, in the residual's place.
HWY_INLINE void NormRowBackward(const AddNormOperands& operands, int64_t row,
                                const AddNormGradients& d) {
  const int64_t columns = operands.columns, start = row * columns;
  const auto mean = All(operands.statistics[2 * row]);
  const auto inverse_std = All(operands.statistics[2 * row + 1]);
  const auto standardized = [&](int64_t i, auto some) HWY_ATTR {
    return (Read(operands.sum + start + i, some) - mean) * inverse_std;
  };
  float* const d_weight = d.parameters;
  float* const d_bias = d.parameters + columns;
  float* const out = d.residual + start;

  auto total = All(0), products = All(0);
  ForEachVector(columns, [&](int64_t i, auto some) HWY_ATTR {
    const auto g = (d.normed ? Read(d.normed, start + i, some) : All(0)) +
                   ReadIfSet(d.normed_floats, start + i, some);
    const auto x = standardized(i, some), weighted = g * Read(operands.weight + i, some);
    Write(hn::MulAdd(g, x, Read(d_weight + i, some)), d_weight + i, some);
    Write(g + Read(d_bias + i, some), d_bias + i, some);
    Write(weighted, out + i, some);
    total += weighted;
    products = hn::MulAdd(weighted, x, products);
  });

  total = hn::SumOfLanes(Floats(), total) / All(columns);
  products = hn::SumOfLanes(Floats(), products) / All(columns);
  ForEachVector(columns, [&](int64_t i, auto some) HWY_ATTR {
    Write(hn::NegMulAdd(standardized(i, some), products, Read(out + i, some) - total) * inverse_std,
          out + i, some);
  });
}

void AddNormRowsBackward(AddNormOperands operands, int64_t first, int64_t count,
                         AddNormGradients gradients) {
  const int64_t columns = operands.columns;
  const bool has_norm = operands.weight != nullptr;
  float* const d_scale = gradients.parameters + 2 * columns;
  for (int64_t row = first; row < first + count; ++row) {
    if (has_norm) NormRowBackward(operands, row, gradients);

    const int64_t start = row * columns;
    const float kept = KeptFactor(operands, row);
    ForEachVector(columns, [&](int64_t i, auto some) HWY_ATTR {
      auto g = ReadIfSet(gradients.sum, start + i, some);
      if (has_norm) {
        g += Read(gradients.residual + start + i, some);
        Write(g, gradients.residual + start + i, some);
      }
      if (!gradients.branch) return;
      g *= RandomFactors(operands, kept, start + i);
      if (operands.scale != nullptr) {
        Write(hn::MulAdd(g, Read(operands.branch, start + i, some), Read(d_scale + i, some)),
              d_scale + i, some);
        g *= Read(operands.scale + i, some);
      }
      Write(g, gradients.branch, start + i, some);
    });
  }
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(AddNormRows);
HWY_EXPORT(AddNormRowsBackward);

void AddNormRows(AddNormOperands operands, int64_t first, int64_t count, const float* residual,
                 Activations normed, float* normed_floats) {
  HWY_DYNAMIC_DISPATCH(AddNormRows)(operands, first, count, residual, normed, normed_floats);
}

void AddNormRowsBackward(AddNormOperands operands, int64_t first, int64_t count,
                         AddNormGradients gradients) {
  HWY_DYNAMIC_DISPATCH(AddNormRowsBackward)(operands, first, count, gradients);
}

}  // namespace lockstep
#endif  // HWY_ONCE
