#include "models/text/parts/packed_batch.h"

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

TEST(PackedBatchTest, FillersGiveEveryBatchOfAnUpdateOneShape) {
  const std::vector<Token> one(1), three(3), twenty(20);
  const std::vector<Sequences> batches = {{twenty}, {three, three, three, one}, {}};
  for (const int64_t max_length : {20, 512}) {
    const PackedShape shape = PackedShape::RoundedFor(batches, max_length);
    EXPECT_EQ(shape, (PackedShape{8, std::min<int64_t>(max_length, 32), 64}));
    for (const Sequences& sequences : batches) {
      const PackedBatch batch = PackedBatch::Filled(sequences, shape, {}, c10::kCPU);
      EXPECT_EQ(batch.mask.sizes(), at::IntArrayRef({8, 1, 1, shape.columns}));
      EXPECT_EQ(batch.ids.numel(), 64);
      EXPECT_GE(std::ranges::min(batch.lengths), 1);
      EXPECT_TRUE(Equal(batch.is_filler, torch::arange(8).ge(std::ssize(sequences))));
    }
  }
  EXPECT_EQ(PackedShape::RoundedFor({{one, one}}, 1), (PackedShape{66, 1, 66}));
}

TEST(PackedBatchTest, RoundingWastesLittleOfALongBatch) {
  const std::vector<Token> text(260);
  EXPECT_EQ(PackedShape::RoundedFor({Sequences(16, text)}, 512), (PackedShape{17, 384, 4352}));
}

}  // namespace
}  // namespace lockstep
