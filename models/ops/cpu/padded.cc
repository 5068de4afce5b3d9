#include "models/ops/cpu/padded.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/ops/cpu/padded.cc"
// clang-format off: foreach_target.h compiles this file for each instruction set, and comes first.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include "models/ops/cpu/vectors-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

// The processor does not foresee reads that are a long stride apart.
constexpr int64_t kRowsAhead = 16;

void CopyIn(Activations from, int64_t stride, Padded to) {
  const int64_t lanes = hn::Lanes(Floats());
  for (int64_t row = 0; row < to.rows; ++row) {
    ForEachVector(to.columns, [&](int64_t i, auto count) HWY_ATTR {
      hn::StoreU(Read(from, row * stride + i, count), Floats(), &to.At(row, i));
    });
    for (int64_t i = hwy::RoundUpTo(to.columns, lanes); i < to.stride(); i += lanes)
      hn::StoreU(All(0), Floats(), &to.At(row, i));
  }
}

void CopyOut(Padded from, Activations to, int64_t stride) {
  for (int64_t row = 0; row < from.rows; ++row) {
    ForEachVector(from.columns, [&](int64_t i, auto count) HWY_ATTR {
      Write(Read(&from.At(row, i), count), to, row * stride + i, count);
    });
  }
}

void CopyInPairs(Activations from, int64_t stride, int64_t rows, int64_t columns, Padded to) {
  const hn::RebindToUnsigned<Floats> words;
  if (rows < 2 * to.rows || columns < to.columns) std::fill_n(to.data, to.size(), 0.F);
  for (int64_t row = 0; row < rows; row += 2) {
    ForEachVector(columns, [&](int64_t i, auto count) HWY_ATTR {
      const auto bits = [&](int64_t of_row) HWY_ATTR {
        if (of_row == rows) return hn::Zero(words);
        __builtin_prefetch((from + ((of_row + kRowsAhead) * stride + i)).data);
        const auto values = Read(from, of_row * stride + i, count);
        return hn::BitCast(words, from.is_bf16
                                      ? values
                                      : hn::PromoteTo(Floats(), hn::DemoteTo(Bfloats(), values)));
      };
      hn::StoreU(hn::BitCast(Floats(), hn::ShiftRight<16>(bits(row)) | bits(row + 1)), Floats(),
                 &to.At(row / 2, i));
    });
  }
}

// It takes four rows at a time, in squares of four by four.
void Transpose(Padded from, Padded to) {
  const hn::Full128<float> four;
  for (int64_t row = 0; row < to.stride(); row += 4) {
    for (int64_t column = 0; column < from.columns; column += 4) {
      const auto read = [&](int64_t i) HWY_ATTR {
        return row + i < from.rows ? hn::LoadU(four, &from.At(row + i, column)) : hn::Zero(four);
      };
      const auto write = [&](int64_t i, auto values) HWY_ATTR {
        if (column + i < to.rows) hn::StoreU(values, four, &to.At(column + i, row));
      };
      const auto a = read(0), b = read(1), c = read(2), d = read(3);
      const auto even = hn::InterleaveLower(four, a, c), odd = hn::InterleaveLower(four, b, d);
      write(0, hn::InterleaveLower(four, even, odd));
      write(1, hn::InterleaveUpper(four, even, odd));
      const auto late_even = hn::InterleaveUpper(four, a, c),
                 late_odd = hn::InterleaveUpper(four, b, d);
      write(2, hn::InterleaveLower(four, late_even, late_odd));
      write(3, hn::InterleaveUpper(four, late_even, late_odd));
    }
  }
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(CopyIn);
HWY_EXPORT(CopyInPairs);
HWY_EXPORT(CopyOut);
HWY_EXPORT(Transpose);

void CopyIn(Activations from, int64_t stride, Padded to) {
  HWY_DYNAMIC_DISPATCH(CopyIn)(from, stride, to);
}

void CopyOut(Padded from, Activations to, int64_t stride) {
  HWY_DYNAMIC_DISPATCH(CopyOut)(from, to, stride);
}

void CopyInPairs(Activations from, int64_t stride, int64_t rows, int64_t columns, Padded to) {
  HWY_DYNAMIC_DISPATCH(CopyInPairs)(from, stride, rows, columns, to);
}

void Transpose(Padded from, Padded to) { HWY_DYNAMIC_DISPATCH(Transpose)(from, to); }

}  // namespace lockstep
#endif  // HWY_ONCE
