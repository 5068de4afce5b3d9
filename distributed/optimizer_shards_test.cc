#include "distributed/optimizer_shards.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "testing/support/ranks.h"

namespace lockstep {
namespace {

TEST(OptimizerShardsTest, EachElementHasOneOwnerWhoseValueAllGet) {
  RunOnRanks(3, [](ProcessGroup& group) {
    // There are 2 + 24 + 3 elements, so the shares are 10, 10 and 9.
    const std::vector<at::Tensor> parameters = {
        torch::zeros({2}).requires_grad_(),
        torch::zeros({2, 3, 2, 2}).contiguous(at::MemoryFormat::ChannelsLast).requires_grad_(),
        torch::zeros({3}).requires_grad_()};
    for (const int64_t chunk : {100, 3}) {
      const OptimizerShards shards(parameters, group, chunk);
      std::vector<at::Tensor> state;
      int64_t held = 0;
      for (size_t i = 0; i < parameters.size(); ++i) {
        state.push_back(-shards.Piece(i, parameters[i]).fill_(chunk + group.rank()));
        held += state.back().numel();
      }
      EXPECT_EQ(held, group.ShareOf(29).size());
      shards.ExchangeParameters();
      const at::Tensor in_memory =
          at::cat({parameters[0], parameters[1].permute({0, 2, 3, 1}).flatten(), parameters[2]});
      for (int peer = 0; peer < 3; ++peer) {
        const Share theirs = ShareOf(29, peer, 3);
        EXPECT_TRUE(
            in_memory.slice(0, theirs.begin, theirs.end).eq(chunk + peer).all().item<bool>());
      }
      const std::vector<at::Tensor> wholes = shards.GatherState(state);
      ASSERT_EQ(wholes.size(), group.rank() == 0 ? 3 : 0);
      for (size_t i = 0; i < wholes.size(); ++i) EXPECT_TRUE(wholes[i].equal(-parameters[i]));
      EXPECT_THROW(shards.Piece(1, parameters[1].contiguous()), c10::Error);
    }
  });
}

}  // namespace
}  // namespace lockstep
