#include "models/text/packed_batch.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "testing/support/tensors.h"

namespace lockstep {
namespace {

TEST(PackedBatchTest, IndexesLeadToTheGridAndBack) {
  const std::vector<Token> short_one = {{7, 0}};
  const std::vector<Token> long_one = {{8, 0}, {1, 1}, {9, 1}};
  const PackedBatch batch({short_one, long_one},
                          {.type_vocab_size = 1, .pad_token = 1, .first_position = 2}, c10::kCPU);
  EXPECT_TRUE(Equal(batch.positions, torch::tensor({2, 2, 1, 3})));
  EXPECT_TRUE(Equal(batch.token_types, torch::tensor({0, 0, 0, 0})));
  EXPECT_TRUE(Equal(batch.ids.take(batch.firsts), torch::tensor({7, 8})));
  const at::Tensor grid = batch.ids.take(batch.to_grid);
  EXPECT_TRUE(Equal(grid * batch.mask.flatten(), torch::tensor({7, 0, 0, 8, 1, 9})));
  EXPECT_TRUE(Equal(grid.take(batch.from_grid), batch.ids));
}

TEST(PackedBatchTest, RoundingAddsOneFillerAndStaysWithinTheModelsPositions) {
  const std::vector<Token> three(3), five(5), six(6);
  const PackedBatch batch = PackedBatch::Rounded({three, six}, {.max_positions = 64}, c10::kCPU);
  EXPECT_EQ(batch.lengths, (std::vector<int64_t>{3, 6, 7}));
  EXPECT_EQ(batch.mask.size(-1), 8);
  EXPECT_EQ(PackedBatch::Rounded({three, five}, {.max_positions = 64}, c10::kCPU).lengths.back(),
            8);
  EXPECT_EQ(PackedBatch::Rounded({six}, {.max_positions = 6}, c10::kCPU).lengths.back(), 6);
}

}  // namespace
}  // namespace lockstep
