#include "trainers/vision/image_task.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/types.h>

#include "models/vision/families.h"
#include "models/vision/image_size.h"
#include "testing/support/errors.h"
#include "testing/support/ranks.h"
#include "trainers/optim/sgd.h"

namespace lockstep {
namespace {

struct BareMethod final : ImageMethod {
  using ImageMethod::ImageMethod;

  torch::nn::Module& model() override { return *network; }
  Backbone& backbone() override { return *network; }
  std::shared_ptr<Optimizer> MakeOptimizer() override {
    return std::make_shared<Sgd>(std::vector<ParameterGroup>{{network->parameters()}}, 0);
  }
  std::any Indices(int64_t step, int64_t /*global_size*/) const override { return step; }
  Loss Forward(const Inputs& /*inputs*/, const StepValues& /*values*/) override { return {}; }
  Report Describe(const Progress& /*progress*/) override { return {}; }

  std::shared_ptr<Backbone> network = MakeBackbone(FindArchitecture("resnet8_cifar"));
};

Task MakeTask(const TaskContext& context, int64_t batch_size) {
  const MethodSpec spec{
      .name = "bare",
      .architecture = &FindArchitecture("resnet8_cifar"),
      .views = {{.random_crop = true}, {.size = Size::Square(4), .random_crop = true}},
      .make = [](const MethodContext& made_from) {
        return std::make_shared<BareMethod>(made_from);
      }};
  const ImageOptions options{.image_size = {Size::Square(8)},
                             .batch_size = {batch_size},
                             .schedule = {.epochs = 3},
                             .eval_freq = 2};
  return MakeImageTask(std::make_shared<ImageSetup>(context, nullptr, options, spec), nullptr,
                       [](ImageMethod&) { return ImageScore{40, {{"", {{"top1", 40}}}}}; });
}

TEST(ImageTaskTest, GivesAnyMethodItsViewsAndKeepsItsBestScore) {
  RunOnRanks(2, [](const Rank& rank) {
    const RunOptions run{.demo = true};
    EXPECT_INPUT_ERROR(MakeTask({rank, run}, 100'000), "fewer than one global batch");
    const Task task = MakeTask({rank, run}, 6);
    task.batches->Start(7, 8);
    const Inputs inputs = task.batches->Next().upload().at(0);
    EXPECT_EQ(inputs.global_size, 6);
    EXPECT_EQ(inputs.views.at(0).sizes(), at::IntArrayRef({3, 8, 8, 3}));
    EXPECT_EQ(inputs.views.at(1).sizes(), at::IntArrayRef({3, 4, 4, 3}));
    EXPECT_EQ(std::any_cast<int64_t>(inputs.indices), 7);

    for (const int epochs : {1, 2, 3})
      EXPECT_EQ(task.evaluator->IsDue(epochs * task.length.steps_per_epoch), epochs > 1);
    task.objective->model().eval();
    const Evaluation first = task.evaluator->Evaluate(0);
    EXPECT_THAT(first.checkpoint_copies, testing::ElementsAre("model_best.pth.tar"));
    EXPECT_THAT(task.evaluator->Evaluate(1).checkpoint_copies, testing::IsEmpty());
    EXPECT_FLOAT_EQ(task.recorder->Save({}).best_score.value(),
                    Value(first.reports.at(0).fields).At("top1").AsNumber());
  });
}

}  // namespace

}  // namespace lockstep
