#include "models/ops/cpu/product.h"

#include <ATen/Parallel.h>
#include <gtest/gtest.h>
#include <torch/types.h>

#include "testing/support/instruction_sets.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

// Returns a matrix with gaps between its rows, which is stored by rows or by columns.
at::Tensor Random(int64_t rows, int64_t columns, bool transposed) {
  return transposed ? Random(columns, rows, false).t()
                    : at::randn({rows, columns + 3}).slice(1, 0, columns);
}

Matrix MatrixOf(const at::Tensor& x, bool transposed) {
  if (transposed) return MatrixOf(x.t(), false).t();
  return {x.const_data_ptr<float>(), x.size(0), x.size(1), x.stride(0)};
}

// The sizes leave partial tiles, and reach several blocks in each direction and a split sum.
constexpr std::array<int64_t, 3> kSizes[] = {
    {1, 1, 1}, {5, 3, 7}, {16, 37, 25}, {9, 300, 2100}, {401, 530, 41}, {14, 3300, 19}, {3, 0, 5}};

TEST(ProductTest, EqualsFloat64AtAnySizeAndLeavesTheGapsAlone) {
  OnEachInstructionSet([] {
    for (const auto [rows, depth, columns] : kSizes) {
      for (int variant = 0; variant < 8; ++variant) {
        const bool left_turned = (variant & 1) != 0, right_turned = (variant & 2) != 0,
                   adds = variant >= 4;
        const at::Tensor a = Random(rows, depth, left_turned),
                         b = Random(depth, columns, right_turned);
        const at::Tensor bias = at::randn({columns}), out = at::randn({rows, columns + 2});
        const at::Tensor expected = out.to(at::kDouble), written = expected.slice(1, 0, columns);
        written.copy_(a.to(at::kDouble).mm(b.to(at::kDouble)) + (adds ? written : bias));
        Multiply(MatrixOf(a, left_turned), MatrixOf(b, right_turned),
                 {out.data_ptr<float>(), columns + 2, adds, bias.const_data_ptr<float>()});
        EXPECT_TRUE(Close(out.to(at::kDouble), expected, 2e-6))
            << rows << " x " << depth << " x " << columns << ", variant " << variant;
      }
    }
  });
}

TEST(ProductTest, GivesTheSameBitsOnAnyNumberOfThreads) {
  for (const auto [rows, depth, columns] : kSizes) {
    const at::Tensor a = Random(rows, depth, false), b = Random(depth, columns, true);
    const auto on = [&](int threads) {
      at::set_num_threads(threads);
      at::Tensor out = at::empty({rows, columns});
      Multiply(MatrixOf(a, false), MatrixOf(b, true), {out.data_ptr<float>(), columns});
      return out;
    };
    EXPECT_TRUE(Equal(on(1), on(5)));
  }
}

}  // namespace
}  // namespace lockstep
