#include "models/ops/trials/choice.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/library.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "models/ops/cuda/operators.h"
#include "testing/simulated_gpus/census.h"
#include "testing/support/ranks.h"

namespace lockstep {
namespace {

using testing::HasSubstr;

Workload Small() {
  return {.device = c10::Device(c10::kCUDA, 0),
          .dtype = at::kBFloat16,
          .pixels = {4, 5, 5, 3},
          .norms = {{{4, 8, 1, 1}, 2, true, true}}};
}

// While it lives, the pixel kernel is right but for `error`, and makes `launches` launches more.
torch::Library ReplacePixelKernel(double error, int launches) {
  torch::Library library(torch::Library::IMPL, "lockstep", c10::DispatchKey::CUDA, __FILE__,
                         __LINE__);
  library.impl("normalize_pixels", [=](const at::Tensor& bytes, at::ArrayRef<double> scale,
                                       at::ArrayRef<double> shift, at::ScalarType type) {
    for (int i = 0; i < launches; ++i) bytes.add_(0);
    return (bytes.cpu() * at::tensor(scale) + at::tensor(shift) + error).to(bytes.device(), type);
  });
  return library;
}

TEST(ChoiceTest, TheModeDecides) {
  for (const KernelMode mode : {KernelMode::kAuto, KernelMode::kOwn, KernelMode::kAten}) {
    const Kernels kernels = ChooseKernels(Small(), mode, false, nullptr);
    EXPECT_EQ(kernels.own_batch_norm, mode != KernelMode::kAten);
    EXPECT_EQ(kernels.own_pixels, mode != KernelMode::kAten);
  }
  EXPECT_FALSE(ChooseKernels({.device = c10::kCPU}, KernelMode::kOwn, false, nullptr).own_pixels);
}

TEST(ChoiceTest, TheTrialsDrawNoneOfTheRunsRandomNumbers) {
  const auto draws = [](KernelMode mode) {
    torch::manual_seed(1);
    Workload workload = Small();
    workload.blocks = {{.columns = 8, .dropout = 0.1}, {1, 8}};
    ChooseKernels(workload, mode, false, nullptr);
    return std::pair(at::rand({}).item<float>(), at::rand({}, at::kCUDA).item<float>());
  };
  EXPECT_EQ(draws(KernelMode::kAuto), draws(KernelMode::kAten));
}

TEST(ChoiceTest, AKernelThatIsWrongOnOneRankRunsOnNone) {
  RunOnRanks(2, [](ProcessGroup& group) {
    const torch::Library replaced = ReplacePixelKernel(group.rank() == 1 ? 1e-4 : 0, 0);
    const Kernels kernels = ChooseKernels(Small(), KernelMode::kAuto, true, &group);
    EXPECT_TRUE(kernels.own_batch_norm);
    EXPECT_FALSE(kernels.own_pixels);
    EXPECT_THAT([&] { ChooseKernels(Small(), KernelMode::kOwn, false, &group); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr("use --kernels=aten")));
  });
}

TEST(ChoiceTest, AKernelThatIsSlowOnOneRankRunsOnNoneUnlessNothingIsTimed) {
  RunOnRanks(2, [](ProcessGroup& group) {
    const torch::Library replaced = ReplacePixelKernel(0, group.rank() == 1 ? 20 : 0);
    EXPECT_FALSE(ChooseKernels(Small(), KernelMode::kAuto, false, &group).own_pixels);
    simulated::TakeCounts(simulated::kWait);
    EXPECT_TRUE(ChooseKernels(Small(), KernelMode::kAuto, true, &group).own_pixels);
    EXPECT_FALSE(simulated::TakeCounts(simulated::kWait).contains("synchronizing an event"));
  });
}

TEST(ChoiceTest, ATransformerTakesOurKernelsIfTheyFitItsWidth) {
  Workload workload{.device = c10::Device(c10::kCUDA, 0),
                    .dtype = at::kBFloat16,
                    .blocks = BlockCalls{{2, 3, 8}, {6, 16}},
                    .dino_loss = DinoCall{2, 3, 16}};
  const Kernels kernels = ChooseKernels(workload, KernelMode::kAuto, false, nullptr);
  EXPECT_TRUE(kernels.own_blocks && kernels.own_dino_loss && !kernels.own_pixels);
  workload.blocks->ForwardOnly();
  EXPECT_TRUE(ChooseKernels(workload, KernelMode::kAuto, false, nullptr).own_blocks);
  for (const int64_t width : {6, 4096}) {
    workload.blocks->add_norm.columns = width;
    EXPECT_FALSE(ChooseKernels(workload, KernelMode::kOwn, false, nullptr).own_blocks);
  }
}

// While it lives, `spoil` changes the arguments of each call of the kernel for LayerNorm.
torch::Library SpoilAddNorm(const std::function<void(at::Tensor& values, double& dropout)>& spoil) {
  using In = const at::Tensor&;
  torch::Library library(torch::Library::IMPL, "lockstep", c10::DispatchKey::CUDA, __FILE__,
                         __LINE__);
  library.impl("add_norm_forward", [spoil](In residual, In values, In bias, In scale, In kept,
                                           In key, double dropout, In weight, In norm_bias,
                                           double epsilon, at::ScalarType type, bool with_wide) {
    const auto host = [](In x) { return x.defined() ? x.cpu() : x; };
    const auto gpu = [](In x) { return x.defined() ? x.cuda() : x; };
    at::Tensor spoilt = host(values);
    spoil(spoilt, dropout);
    const auto [sum, normed, wide, statistics] = gpu::OwnOperators().add_norm_forward.call(
        host(residual), spoilt, host(bias), host(scale), host(kept), host(key), dropout,
        host(weight), host(norm_bias), epsilon, type, with_wide);
    return std::tuple(gpu(sum), gpu(normed), gpu(wide), gpu(statistics));
  });
  return library;
}

TEST(ChoiceTest, ABlockKernelIsNotUsedWithAWrongDropoutRateOrAFaultInLateRows) {
  Workload workload{
      .device = c10::Device(c10::kCUDA, 0),
      .blocks = BlockCalls{
          {.sequences = 8, .length = 8, .columns = 64, .biases = false, .dropout = 0.1}, {6, 16}}};
  workload.blocks->ForwardOnly();
  const auto is_used = [&](const auto& spoil) {
    const torch::Library spoilt = SpoilAddNorm(spoil);
    return ChooseKernels(workload, KernelMode::kAuto, true, nullptr).own_blocks;
  };
  EXPECT_TRUE(is_used([](at::Tensor&, double&) {}));
  EXPECT_FALSE(is_used([](at::Tensor& values, double&) { values.slice(0, 50).mul_(2); }));
  // The kept values have the right scale, so only their share is wrong.
  EXPECT_FALSE(is_used([](at::Tensor& values, double& dropout) {
    dropout = 0.2;
    values *= 0.8 / 0.9;
  }));
}

TEST(ChoiceTest, AnAdamWKernelThatUpdatesNothingIsNotUsed) {
  const c10::Device device(c10::kCUDA, 0);
  EXPECT_TRUE(ChooseAdamWKernel({{5, 300}}, device, KernelMode::kAuto, false, nullptr));
  EXPECT_FALSE(ChooseAdamWKernel({{5, 300}}, device, KernelMode::kAten, false, nullptr));
  torch::Library library(torch::Library::IMPL, "lockstep", c10::DispatchKey::CUDA, __FILE__,
                         __LINE__);
  static constexpr auto kIdle =
      +[](const c10::OperatorHandle& /*op*/, c10::Stack* stack) { stack->clear(); };
  library.impl("adamw", torch::CppFunction::makeFromBoxedFunction<kIdle>());
  EXPECT_FALSE(ChooseAdamWKernel({{5, 300}}, device, KernelMode::kAuto, true, nullptr));
}

}  // namespace
}  // namespace lockstep
