#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include <thread>

#include "distributed/gpus/gpus.h"
#include "testing/simulated_gpus/census.h"
#include "testing/simulated_gpus/devices.h"
#include "testing/support/tensors.h"

namespace lockstep::simulated {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

const c10::Device kFirst(c10::kCUDA, 0);
const c10::Device kSecond(c10::kCUDA, 1);

auto Throws(const char* text) {
  return testing::ThrowsMessage<c10::Error>(testing::HasSubstr(text));
}

void Order(const c10::Stream& earlier, const c10::Stream& later) {
  c10::Event event(c10::kCUDA);
  event.record(earlier);
  event.block(later);
}

TEST(SimulatedGpusDeathTest, TheHostCannotReadDeviceMemory) {
  EXPECT_DEATH(std::printf("%f", *at::ones({1}, kFirst).data_ptr<float>()), "");
}

TEST(SimulatedGpusTest, AThreadThatSelectsNoGpuPinsOnTheFirst) {
  SystemGpus().Select(1);
  EXPECT_TRUE(at::ones({1}).pin_memory().is_pinned());
  EXPECT_FALSE(HasContext(0));
  std::jthread([] { at::ones({1}).pin_memory(); }).join();
  EXPECT_TRUE(HasContext(0));
  SystemGpus().Select(0);
}

TEST(SimulatedGpusTest, OperandsMustShareADeviceButForScalarsAndIndices) {
  const at::Tensor x = at::ones({2}, kFirst);
  EXPECT_THAT([&] { x + at::ones({2}); }, Throws("other is on cpu"));
  EXPECT_THAT([&] { x + at::ones({2}, kSecond); }, Throws("other is on cuda:1"));
  EXPECT_THAT([&] { x.index_select(0, at::zeros({1}, at::kLong)); }, Throws("index is on cpu"));
  EXPECT_THAT([&] { at::ones({}).add_(x[0]); }, Throws("self is on cpu"));
  EXPECT_EQ((x + at::ones({})).index({at::zeros({1}, at::kLong)}).item<float>(), 2);
}

TEST(SimulatedGpusTest, CountsEachOperatorOnceAndEachWait) {
  const at::Tensor x = at::ones({2}, kFirst);
  const at::Tensor pinned = at::ones({2}).pin_memory();
  TakeCounts(kCall);
  TakeCounts(kWait);
  at::_foreach_add_({x, x.view({1, 2})}, 1);
  x.copy_(pinned, /*non_blocking=*/true);
  EXPECT_THAT(TakeCounts(kCall),
              ElementsAre(Pair("aten::_foreach_add_", 1), Pair("aten::copy_", 1)));
  EXPECT_THAT(TakeCounts(kWait), IsEmpty());
  x.copy_(at::ones({2}), /*non_blocking=*/true);
  x.cpu();
  x[0].item();
  EXPECT_THAT(TakeCounts(kWait),
              ElementsAre(Pair("aten::_local_scalar_dense", 1), Pair("aten::copy_", 2)));
}

TEST(SimulatedGpusTest, AnotherStreamNeedsAnEventAndRecordStream) {
  const c10::Stream main = CurrentStream(kFirst);
  const c10::Stream side = NewStream(kFirst);
  const auto read_on_side = [&](bool ordered, bool recorded) {
    {
      const at::Tensor x = at::ones({2}, kFirst);
      if (ordered) Order(main, side);
      if (recorded) x.record_stream(side);
      const c10::StreamGuard guard(side);
      x.neg();
    }
    at::ones({2}, kFirst);
  };
  read_on_side(true, true);
  EXPECT_THAT([&] { read_on_side(false, true); }, Throws("no event orders"));
  EXPECT_THAT([&] { read_on_side(true, false); }, Throws("record_stream is missing"));
}

TEST(SimulatedGpusTest, MemoryStartsPoisonedAndIsCounted) {
  SystemGpus().ResetPeakBytes(1);
  EXPECT_TRUE(at::empty({1'000'000}, kSecond).isnan().all().item<bool>());
  EXPECT_GE(SystemGpus().PeakBytes(1), 5'000'000);
}

TEST(SimulatedGpusTest, EachDeviceHasAGeneratorOfItsOwn) {
  const auto draw = [](c10::Device device) {
    return at::dropout(at::rand({64}, device), 0.5, true).cpu();
  };
  torch::manual_seed(3);
  const at::Tensor first = draw(kFirst);
  EXPECT_FALSE(first.equal(draw(at::kCPU)));
  EXPECT_TRUE(Equal(draw(kSecond), first));
  EXPECT_FALSE(first.equal(draw(kFirst)));
  EXPECT_THAT([] { at::empty({1}, kFirst).normal_(0, 1, at::detail::getDefaultCPUGenerator()); },
              Throws("the CPU's generator"));
}

TEST(SimulatedGpusTest, FlashAttentionRefusesBoundsThatWouldLeaveRowsUnwritten) {
  const auto attend = [](int64_t tokens, int64_t longest) {
    const at::Tensor x = at::ones({tokens, 2, 8}, at::device(kFirst).dtype(at::kHalf));
    const at::Tensor bounds = at::tensor({0, 2, 5}).to(kFirst, at::kInt);
    at::_flash_attention_forward(x, x, x, bounds, bounds, longest, longest, 0, false, false);
  };
  attend(5, 3);
  EXPECT_THAT([&] { attend(6, 3); }, Throws("outside its sequences"));
  EXPECT_THAT([&] { attend(5, 2); }, Throws("is longer than"));
}

TEST(SimulatedGpusTest, AttentionsBackwardPassRepeatsItsDropout) {
  // The output is linear in the values, so both of these sums are the same product.
  const at::Tensor values = at::randn({1, 2, 9, 8}, kFirst).requires_grad_();
  const at::Tensor keys = at::randn_like(values);
  const at::Tensor sum =
      (at::scaled_dot_product_attention(keys, keys, values, {}, 0.5) * keys).sum();
  sum.backward();
  EXPECT_TRUE(Close((values.grad() * values).sum(), sum, 1e-4));
}

TEST(SimulatedGpusTest, SyncBatchNormsOperatorsRefuseWhatTheKernelsDo) {
  const at::Tensor x = at::ones({4, 3}, kFirst);
  const at::Tensor c = x[0];
  EXPECT_THAT([&] { at::batch_norm_stats(x.slice(0, 0, 0), 1e-5); }, Throws("no empty input"));
  EXPECT_THAT([&] { at::batch_norm_backward_elemt(x, x, c, c, c, c, c, c); }, Throws("int32"));
  EXPECT_THAT(
      [&] {
        at::batch_norm_gather_stats_with_counts(x, x, x, c, c, 0.1, 1e-5,
                                                x.select(1, 0).to(at::kInt));
      },
      Throws("the running statistics' type"));
}

}  // namespace
}  // namespace lockstep::simulated
