#include "models/ops/cpu/inference_kernels.h"

#include <algorithm>
#include <cmath>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/ops/cpu/inference_kernels.cc"
// clang-format off: foreach_target.h compiles this file for each instruction set, and comes first.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include "models/ops/cpu/vectors-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A tile of a product has four rows of two vectors, which fit the registers of any processor.
constexpr int64_t kTileRows = 4;

// Computes a tile of a b, where the element (i, j) of `a` is a[i * down + j * across], and calls
// use(row, left vector, right vector) for each of its rows.
template <typename Use>
HWY_INLINE void MultiplyTile(const float* a, int64_t down, int64_t across, const float* b,
                             int64_t b_stride, int64_t depth, const Use& use) {
  const Floats floats;
  hn::Vec<Floats> sums[kTileRows][2];
  for (auto& row : sums) row[0] = row[1] = hn::Zero(floats);
  for (int64_t j = 0; j < depth; ++j, a += across, b += b_stride) {
    const auto left = hn::LoadU(floats, b), right = hn::LoadU(floats, b + hn::Lanes(floats));
    for (int64_t i = 0; i < kTileRows; ++i) {
      const auto factor = hn::Set(floats, a[i * down]);
      sums[i][0] = hn::MulAdd(factor, left, sums[i][0]);
      sums[i][1] = hn::MulAdd(factor, right, sums[i][1]);
    }
  }
  for (int64_t i = 0; i < kTileRows; ++i) use(i, sums[i][0], sums[i][1]);
}

// Copies rows into float32 rows that are `stride` apart.
template <typename T>
HWY_INLINE void Widen(const T* from, int64_t from_stride, int64_t rows, int64_t columns, float* to,
                      int64_t stride) {
  for (int64_t row = 0; row < rows; ++row, from += from_stride, to += stride) {
    ForEachVector(columns, [&](int64_t i, auto count)
                               HWY_ATTR { hn::StoreU(Read(from + i, count), Floats(), to + i); });
  }
}

// Replaces one vector's columns of scores with exp(score - the column's highest), and writes the
// inverse of each column's sum.
HWY_INLINE void ExponentiateColumns(float* scores, int64_t rows, int64_t stride, float* shares) {
  const Floats floats;
  auto most = hn::Set(floats, -INFINITY), total = hn::Zero(floats);
  for (int64_t row = 0; row < rows; ++row)
    most = hn::Max(most, hn::LoadU(floats, scores + row * stride));
  for (int64_t row = 0; row < rows; ++row) {
    const auto power = ExpOfNegative(hn::LoadU(floats, scores + row * stride) - most);
    total += power;
    hn::StoreU(power, floats, scores + row * stride);
  }
  hn::StoreU(hn::Set(floats, 1) / total, floats, shares);
}

// The scores of a block of queries are held with a row for each key, so that the softmax needs no
// sum across a vector. Tiles overhang the operands, and what they compute there is never read.
template <typename T>
void AttendHeadOf(const HeadOperands& head) {
  const Floats floats;
  const int64_t lanes = hn::Lanes(floats), block = 2 * lanes, dim = head.head_dim;
  const int64_t keys = head.keys.count, key_rows = hwy::RoundUpTo(keys, kTileRows);
  const int64_t width = hwy::RoundUpTo(dim, block);

  thread_local std::vector<float> scratch;
  scratch.resize(
      std::max(std::ssize(scratch), 2 * key_rows * width + (2 * width + key_rows + 1) * block));
  float* const k = scratch.data();                  // [keys, width]
  float* const v = k + key_rows * width;            // [keys, width]
  float* const q = v + key_rows * width;            // [block, width]
  float* const q_turned = q + block * width;        // [width, block]
  float* const scores = q_turned + width * block;   // [keys, block]
  float* const shares = scores + key_rows * block;  // [block]
  Widen(static_cast<const T*>(head.keys.data), head.keys.stride, keys, dim, k, width);
  Widen(static_cast<const T*>(head.values.data), head.values.stride, keys, dim, v, width);

  for (int64_t first = 0; first < head.queries.count; first += block) {
    const int64_t queries = std::min(block, head.queries.count - first);
    Widen(static_cast<const T*>(head.queries.data) + first * head.queries.stride,
          head.queries.stride, queries, dim, q, width);
    for (int64_t query = 0; query < queries; ++query) {
      for (int64_t i = 0; i < dim; ++i)
        q_turned[i * block + query] = head.scale * q[query * width + i];
    }

    for (int64_t key = 0; key < keys; key += kTileRows) {
      MultiplyTile(k + key * width, width, 1, q_turned, block, dim,
                   [&](int64_t row, auto left, auto right) HWY_ATTR {
                     hn::StoreU(left, floats, scores + (key + row) * block);
                     hn::StoreU(right, floats, scores + (key + row) * block + lanes);
                   });
    }
    for (int64_t column = 0; column < queries; column += lanes)
      ExponentiateColumns(scores + column, keys, block, shares + column);

    // The queries have been used, so their buffer takes the result.
    for (int64_t query = 0; query < queries; query += kTileRows) {
      for (int64_t column = 0; column < dim; column += block) {
        MultiplyTile(scores + query, 1, block, v + column, width, keys,
                     [&](int64_t row, auto left, auto right) HWY_ATTR {
                       const auto share = hn::Set(floats, shares[query + row]);
                       hn::StoreU(left * share, floats, q + (query + row) * width + column);
                       hn::StoreU(right * share, floats,
                                  q + (query + row) * width + column + lanes);
                     });
      }
    }
    for (int64_t query = 0; query < queries; ++query) {
      T* const out = static_cast<T*>(head.out.data) + (first + query) * head.out.stride;
      ForEachVector(dim, [&](int64_t i, auto count) HWY_ATTR {
        Write(hn::LoadU(floats, q + query * width + i), out + i, count);
      });
    }
  }
}

template <typename T>
void AddNormRow(const NormRows& rows, int64_t row) {
  const Floats floats;
  const int64_t columns = rows.columns, start = row * columns;
  const T* const branch = static_cast<const T*>(rows.branch) + start;
  T* const input = static_cast<T*>(rows.input) + start;
  float* const stream = rows.stream + start;

  auto total = hn::Zero(floats), squares = hn::Zero(floats);
  ForEachVector(columns, [&](int64_t i, auto count) HWY_ATTR {
    const auto sum = Read(rows.residual + start + i, count) + Read(branch + i, count);
    total += sum;
    Write(sum, stream + i, count);
  });
  const auto mean = hn::Set(floats, hn::ReduceSum(floats, total) / columns);
  ForEachVector(columns, [&](int64_t i, auto count) HWY_ATTR {
    const auto centred = Read(stream + i, count, mean) - mean;
    squares = hn::MulAdd(centred, centred, squares);
  });

  const auto factor =
      hn::Set(floats, 1 / std::sqrt(hn::ReduceSum(floats, squares) / columns + rows.epsilon));
  ForEachVector(columns, [&](int64_t i, auto count) HWY_ATTR {
    const auto normed =
        hn::MulAdd((Read(stream + i, count) - mean) * factor, Read(rows.weight + i, count),
                   rows.bias != nullptr ? Read(rows.bias + i, count) : hn::Zero(floats));
    if (rows.post_norm) Write(normed, stream + i, count);
    Write(normed, input + i, count);
  });
}

void AttendHead(const HeadOperands& head) {
  head.is_bf16 ? AttendHeadOf<hwy::bfloat16_t>(head) : AttendHeadOf<float>(head);
}

void AddNormRows(const NormRows& rows, int64_t first, int64_t end) {
  for (int64_t row = first; row < end; ++row)
    rows.is_bf16 ? AddNormRow<hwy::bfloat16_t>(rows, row) : AddNormRow<float>(rows, row);
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(AttendHead);
HWY_EXPORT(AddNormRows);

void AttendHead(const HeadOperands& head) { HWY_DYNAMIC_DISPATCH(AttendHead)(head); }

void AddNormRows(const NormRows& rows, int64_t first, int64_t end) {
  HWY_DYNAMIC_DISPATCH(AddNormRows)(rows, first, end);
}

}  // namespace lockstep
#endif  // HWY_ONCE
