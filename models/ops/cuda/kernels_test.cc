// Holds the kernels to ATen in float64. In a CUDA build they run on the first GPU, and otherwise in
// the emulator, under ASan and UBSan.

#include <gtest/gtest.h>
#include <torch/autograd.h>
#include <torch/types.h>

#include "models/ops/cuda/batch_norm.h"
#include "models/ops/cuda/batch_norm_kernels.h"
#include "models/ops/cuda/transformer.h"
#include "models/ops/pixels.h"
#include "models/ops/trials/transformer_trials.h"
#include "models/ops/trials/trials.h"
#include "models/vision/families.h"
#include "models/vision/image_size.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

at::TensorOptions OnDevice(at::ScalarType type) {
  return at::device(at::detail::getCUDAHooks().isBuilt() ? at::kCUDA : at::kCPU).dtype(type);
}

BatchNormState NewState(int64_t channels) {
  const auto full = [&](double value) { return at::full({channels}, value, OnDevice(at::kFloat)); };
  return {.weight = full(1).requires_grad_(),
          .bias = full(0).requires_grad_(),
          .running_mean = full(0),
          .running_var = full(1),
          .num_batches_tracked = at::zeros({}, OnDevice(at::kLong))};
}

class KernelsTest : public testing::TestWithParam<at::ScalarType> {
 protected:
  static at::TensorOptions options() { return OnDevice(GetParam()); }

  static void ExpectRounding(const Errors& errors, const std::string& what) {
    EXPECT_LE(errors.in_16_bits, 0.51) << what;
    EXPECT_LE(errors.in_float32, 16) << what;
  }
  static void ExpectRounding(const NormCall& call) {
    ExpectRounding(BatchNormErrors(call, options()),
                   c10::str(at::IntArrayRef(call.shape), " in ", call.groups, " groups"));
  }
};

TEST_P(KernelsTest, BatchNormAtOddSizes) {
  // Channels that fill no vector or no tile, rows that fill no block, and many parts to join.
  const std::vector<std::pair<std::vector<int64_t>, int64_t>> sizes = {
      {{7, 3}, 1},         {{57, 67}, 3},       {{6, 5, 3, 7}, 2},   {{9, 12, 5, 1}, 3},
      {{2, 72, 9, 31}, 2}, {{3, 8, 59, 53}, 1}, {{1, 9, 101, 97}, 1}};
  for (const auto& [shape, groups] : sizes) {
    for (const bool training : {true, false}) {
      for (const auto& [residual, relu] :
           {std::pair(false, false), {false, true}, {true, false}, {true, true}}) {
        ExpectRounding({shape, groups, residual, relu, training});
      }
      ExpectRounding({shape, groups, true, true, training, /*backward=*/false});
    }
    ExpectRounding({.shape = shape, .residual = true, .relu = true, .synchronized = true});
  }
}

TEST_P(KernelsTest, BatchNormAtTheShapesOfResNet50) {
  const Architecture& resnet = FindArchitecture("resnet50");
  const std::vector<NormCall> calls =
      resnet.family->norm_calls(resnet, 2, Size::Square(224), {.groups = 2});
  for (const NormCall& call : std::set(calls.begin(), calls.end())) ExpectRounding(call);
}

// A thread has several rows in flight only if there are more rows than the whole grid takes at
// once.
TEST_P(KernelsTest, BatchNormWithManyRowsForEachThread) {
  ExpectRounding({{400, 8, 15, 15}, /*groups=*/200, true, true});
}

TEST_P(KernelsTest, BatchNormRepeatsBitForBitInAnyOrderOfThreads) {
  const at::Tensor x = at::randn({4, 24, 19, 17}, options()).requires_grad_();
  const at::Tensor dy = at::randn_like(x);
  const auto results = [&] {
    const BatchNormState state = NewState(24);
    const at::Tensor y = gpu::BatchNorm(x, state, true, 2, {.activation = Activation::kRelu});
    std::vector<at::Tensor> all = torch::autograd::grad({y}, {x, state.weight, state.bias}, {dy});
    all.insert(all.end(), {y, state.running_mean, state.running_var});
    return all;
  };
  const std::vector<at::Tensor> first = results();
  const std::vector<at::Tensor> second = results();
  for (size_t i = 0; i < first.size(); ++i) EXPECT_TRUE(Equal(first[i], second[i])) << i;
}

TEST_P(KernelsTest, BatchNormCountsTrainingBatchesKeepsNansAndTakesAnyAlignment) {
  const BatchNormState state = NewState(8);
  const at::Tensor x = at::randn({33}, options()).slice(0, 1).view({4, 8});
  x[0][0] = NAN;
  const at::Tensor y = gpu::BatchNorm(x, state, true, 2, {.activation = Activation::kRelu});
  EXPECT_EQ(y.isnan().sum().item<int64_t>(), 2);
  gpu::BatchNorm(x, state, false, 2, {});
  EXPECT_EQ(state.num_batches_tracked.item<int64_t>(), 1);
}

TEST_P(KernelsTest, PixelsAtOddSizesAndAnyAlignment) {
  for (const std::vector<int64_t>& shape :
       {std::vector<int64_t>{1, 1, 1, 3}, {3, 37, 41, 3}, {2, 224, 224, 3}}) {
    ExpectRounding(PixelsErrors(shape, options()), c10::str(at::IntArrayRef(shape)));
  }
  const at::Tensor second_view = at::randint(256, {2, 1, 37, 37, 3}, OnDevice(at::kByte))[1];
  EXPECT_TRUE(Equal(gpu::NormalizePixels(second_view, GetParam()),
                    gpu::NormalizePixels(second_view.clone(), GetParam())));
}

TEST_P(KernelsTest, AddNormWithEachTermAtOddSizes) {
  // Columns that fill no warp, one warp exactly, several, and the most.
  for (const int64_t columns : {12, 128, 388, 2048}) {
    for (AddNormCall call :
         std::vector<AddNormCall>{{.post_norm = true, .dropout = 0.1},
                                  {.scale = true, .drop_path = true, .dropout = 0.3},
                                  {.biases = false},
                                  {.branch = false},
                                  {.norm = false, .scale = true, .drop_path = true}}) {
      call.sequences = 3;
      call.length = 3;
      call.columns = columns;
      ExpectRounding(ErrorsOf(call, options()), c10::str(columns, " columns"));
    }
  }
}

TEST_P(KernelsTest, DropoutKeepsItsShareOfEveryRowAndColumnAndDrawsAfresh) {
  const auto kept = [&](double dropout) {
    const at::Tensor ones = at::ones({256, 256}, options());
    return gpu::AddNorm(at::zeros_like(ones, at::kFloat), {.values = ones, .dropout = dropout}, {},
                        false, GetParam())
        .rows;
  };
  const at::Tensor first = kept(0.25), second = kept(0.25);
  EXPECT_NEAR(first.mean().item<double>(), 1, 0.012);  // These bounds are five or six deviations.
  for (const int axis : {0, 1}) EXPECT_LT((first.mean(axis) - 1).abs().max().item<double>(), 0.22);
  EXPECT_NEAR((first * second).mean().item<double>(), 1, 0.02);
  EXPECT_NEAR((first * first.roll(1, 1)).mean().item<double>(), 1, 0.03);
  EXPECT_EQ(kept(1).count_nonzero().item<int64_t>(), 0);
}

TEST_P(KernelsTest, EachActivationWithAndWithoutAGate) {
  for (const Activation activation :
       {Activation::kGelu, Activation::kTanhGelu, Activation::kRelu, Activation::kTanh,
        Activation::kSilu, Activation::kHardSwish}) {
    for (const bool gated : {false, true}) {
      const std::string what =
          c10::str("activation ", static_cast<int>(activation), gated ? ", gated" : "");
      ExpectRounding(ErrorsOf(ActivateCall{11, 516, activation, gated}, options()), what);
      ExpectRounding(ErrorsOf(ActivateCall{3, 20, activation, gated, /*bias=*/false}, options()),
                     what);
    }
  }
}

TEST_P(KernelsTest, DinoLossAtOddSizesAndAtItsOwn) {
  for (const DinoCall& call : {DinoCall{1, 2, 7}, {3, 5, 1001}, {2, 3, 2056}, {1, 10, 65536}})
    ExpectRounding(ErrorsOf(call, options()), c10::str(call.classes, " classes"));
}

TEST_P(KernelsTest, AdamWInEachFormOverManyTensors) {
  std::vector<int64_t> sizes(50, 3);  // They take two launches.
  sizes.insert(sizes.end(), {0, 4096, 9001, 0});
  for (const AdamWForm form : {AdamWForm::kTransformers, AdamWForm::kAdam, AdamWForm::kTorch}) {
    const std::string what = c10::str("form ", static_cast<int>(form));
    ExpectRounding(ErrorsOf(AdamWCall{sizes, form, 1, /*clips_each=*/true}, options()), what);
    ExpectRounding(ErrorsOf(AdamWCall{{777}, form, 500}, options()), what);
  }
  ExpectRounding(ErrorsOf(AdamWCall{.sizes = {777}, .steps = 0, .blocked = true}, options()),
                 "blocked");
}

TEST_P(KernelsTest, ANanReachesTheResultsOfTheTransformersKernels) {
  const at::Tensor x = at::zeros({2, 8}, options()), vector = at::ones({8}, OnDevice(at::kFloat));
  x[0][0] = NAN;
  const auto nans = [](const at::Tensor& y) { return y.isnan().sum().item<int64_t>(); };
  EXPECT_EQ(
      nans(gpu::AddNorm(at::zeros_like(x, at::kFloat), {x}, {vector, {}, 1e-5}, true, GetParam())
               .input),
      8);
  EXPECT_EQ(nans(gpu::Activate(Activation::kRelu, x, vector, false)), 1);
  const at::Tensor logits = x.unsqueeze(0), clean = at::zeros_like(logits);
  EXPECT_EQ(nans(gpu::DinoCrossEntropy(logits, clean, vector, vector[0]).loss), 1);
  EXPECT_EQ(nans(gpu::DinoCrossEntropy(clean, logits, vector, vector[0]).loss), 1);
}

INSTANTIATE_TEST_SUITE_P(Types, KernelsTest, testing::Values(at::kFloat, at::kBFloat16, at::kHalf),
                         testing::PrintToStringParamName());

TEST(ScaleKernelTest, EachOfManyTensorsGetsItsOwnFactor) {
  std::vector<int64_t> sizes(130, 3);  // They take two launches.
  sizes.insert(sizes.end(), {4096, 9001});
  EXPECT_TRUE(ErrorsOf(ScaleCall{sizes}, OnDevice(at::kFloat)).WithinRounding());
}

TEST(BatchNormGridTest, SeveralWavesFillAnA100WhereOneWouldNot) {
  const auto grid =
      gpu::BatchNormGrid::For(gpu::ElementType::kBFloat16, 8, 6272, 1024, {.multiprocessors = 108});
  EXPECT_EQ(grid.groups * grid.tiles * grid.parts, 384);  // Two waves have 432 places.
}

TEST(BatchNormKernelTest, AVarianceSurvivesAMeanThatDwarfsIt) {
  const at::Tensor x = at::randn({4096, 4}, OnDevice(at::kFloat)) + 1000;
  BatchNormState state = NewState(4);
  state.momentum = 1;
  gpu::BatchNorm(x, state, true, 1, {});
  EXPECT_TRUE(Close(state.running_var, x.to(at::kDouble).var(0, true).to(at::kFloat), 1e-4));
}

}  // namespace
}  // namespace lockstep
