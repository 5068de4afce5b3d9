// Each of Lockstep's own kernels beside the ATen operators that it stands for, forward and
// backward, on one thread.

#include <benchmark/benchmark.h>
#include <torch/types.h>

#include "models/ops/attention.h"
#include "models/ops/convolution.h"
#include "models/ops/cpu/fused_batch_norm.h"
#include "models/ops/dropout.h"
#include "models/ops/linear.h"
#include "models/vision/image_size.h"
#include "trainers/cli/allocator.h"
#include "trainers/data/image/augment/view.h"
#include "trainers/data/image/datasets/demo_images.h"
#include "trainers/optim/adamw.h"
#include "trainers/optim/clip.h"

namespace lockstep {
namespace {

constexpr int64_t kTokens = 640;  // Of a batch of 16 MNLI rows.
constexpr int64_t kWidth = 768;

at::Tensor Random(at::IntArrayRef shape) {
  return torch::randn(shape)
      .contiguous(shape.size() == 4 ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous)
      .requires_grad_();
}

void Time(benchmark::State& state, const std::vector<at::Tensor>& inputs,
          const std::function<at::Tensor()>& forward) {
  const at::Tensor upstream = at::randn_like(forward());
  for ([[maybe_unused]] const auto iteration : state) {
    forward().backward(upstream);
    for (const at::Tensor& input : inputs) input.mutable_grad().reset();
  }
}

void Convolution(benchmark::State& state, int64_t batch, int64_t side, int64_t in, int64_t out,
                 int64_t kernel, int64_t stride) {
  const at::Tensor x = Random({batch, in, side, side});
  const at::Tensor weight = Random({out, in, kernel, kernel});
  Time(state, {x, weight}, [&] {
    return state.range() != 0 ? Convolve(x, weight, stride, 1)
                              : at::conv2d(x, weight, {}, stride, kernel / 2);
  });
}

void BatchNormWithRelu(benchmark::State& state) {
  const at::Tensor x = Random({8, 256, 56, 56});
  const at::Tensor residual = Random(x.sizes());
  const BatchNormState norm{Random({256}), Random({256}), at::zeros({256}), at::ones({256})};
  Time(state, {x, residual}, [&] {
    return (state.range() != 0 ? FusedBatchNorm : BatchNorm)(x, norm, true, 2,
                                                             {residual, Activation::kRelu});
  });
}

void Dense(benchmark::State& state) {
  const at::Tensor x = Random({kTokens, kWidth});
  const at::Tensor weight = Random({4 * kWidth, kWidth});
  const at::Tensor bias = Random({4 * kWidth});
  Time(state, {x},
       [&] { return state.range() != 0 ? Linear(x, weight, bias) : at::linear(x, weight, bias); });
}

void Dropout(benchmark::State& state) {
  const at::Tensor x = Random({kTokens, kWidth});
  Time(state, {x}, [&] {
    return state.range() != 0 ? DropoutAndAdd(x, 0.1, x) : at::dropout(x, 0.1, true) + x;
  });
}

void Attention(benchmark::State& state) {
  std::vector<int64_t> lengths;
  for (int64_t length = 10; length <= 70; length += 4) lengths.push_back(length);
  const PackedLayout batch(lengths, c10::kCPU);
  const at::Tensor x = Random({kTokens, 12, 64});
  Time(state, {x}, [&] {
    return (state.range() != 0 ? Attend : AttendPadded)(x, x, x, batch, {.dropout = 0.1});
  });
}

void ClippedAdamW(benchmark::State& state) {
  at::Tensor weight = Random({8192, 4096});
  if (state.range() == 0)
    weight = weight.t().detach().requires_grad_();  // Which our kernels leave to ATen.
  AdamW optimizer({{{weight}, 0.01}}, 1e-8);
  weight.mutable_grad() = at::zeros_like(weight);
  for ([[maybe_unused]] const auto iteration : state) {
    weight.grad().fill_(1);
    optimizer.Step({.lr = at::scalar_tensor(1e-5, at::kDouble),
                    .blocked = at::zeros({}),
                    .gradient_divisor = ClipDivisor({weight.grad()}, 1)});
  }
}

void MocoV2View(benchmark::State& state) {
  RgbxImage image;
  DemoImages(1, 0).Read(0, image, nullptr);
  ViewRenderer renderer;
  std::vector<uint8_t> pixels;
  KeyedRandom random(RandomUse::kAugmentation, {});
  for ([[maybe_unused]] const auto iteration : state) {
    renderer.Render(image, DrawView(MocoV2Views()[0], image.size(), Size::Square(224), random),
                    Reserve(pixels, 224 * 224 * 3));
  }
}

void BothWays(benchmark::Benchmark* kernel) { kernel->ArgName("ours")->Arg(0)->Arg(1); }

BENCHMARK_CAPTURE(Convolution, cifar_16, 128, 32, 16, 16, 3, 1)->Apply(BothWays);
BENCHMARK_CAPTURE(Convolution, cifar_strided, 128, 32, 16, 32, 3, 2)->Apply(BothWays);
BENCHMARK_CAPTURE(Convolution, cifar_32, 128, 16, 32, 32, 3, 1)->Apply(BothWays);
BENCHMARK_CAPTURE(Convolution, resnet50_1x1, 8, 56, 256, 64, 1, 1)->Apply(BothWays);
BENCHMARK_CAPTURE(Convolution, resnet50_3x3, 8, 14, 256, 256, 3, 1)->Apply(BothWays);
BENCHMARK(BatchNormWithRelu)->Apply(BothWays);
BENCHMARK(Dense)->Apply(BothWays);
BENCHMARK(Dropout)->Apply(BothWays);
BENCHMARK(Attention)->Apply(BothWays);
BENCHMARK(ClippedAdamW)->Apply(BothWays);
BENCHMARK(MocoV2View);

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  lockstep::KeepFreedMemory();
  at::set_num_threads(1);
  benchmark::SetDefaultTimeUnit(benchmark::kMillisecond);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
