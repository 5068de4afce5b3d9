#include "trainers/vision/methods/finetune_task.h"

#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "models/vision/families.h"
#include "models/vision/image_size.h"
#include "testing/support/errors.h"
#include "testing/support/ranks.h"

namespace lockstep {
namespace {

Task Make(const TaskContext& context, int micro_batches) {
  const ImageOptions options{.image_size = {Size::Square(8)}};
  return Finetuning(options, {.architecture = &FindArchitecture("resnet8_cifar"),
                              .choices = {.epochs = 1, .batch_size = 20},
                              .micro_batches = micro_batches})(context, nullptr)
      .value();
}

TEST(FinetuneTaskTest, SplitsEachShareAndScoresEveryValidationImageOnce) {
  RunOnRanks(2, [](const Rank& rank) {
    const RunOptions run{.demo = true};
    EXPECT_INPUT_ERROR(Make({rank, run}, 6), "lower --gradient_accumulation_steps");
    const Task task = Make({rank, run}, 3);
    task.batches->Start(0, 1);
    std::multiset<int64_t> sizes;
    for (const Inputs& inputs : task.batches->Next().upload()) {
      EXPECT_EQ(inputs.global_size, 20);
      EXPECT_EQ(inputs.labels.size(0), inputs.views.at(0).size(0));
      sizes.insert(inputs.labels.size(0));
    }
    EXPECT_EQ(sizes, (std::multiset<int64_t>{3, 3, 4}));
    const torch::NoGradGuard no_grad;
    task.objective->model().eval();
    EXPECT_EQ(Value(task.evaluator->Evaluate(0).reports.at(0).fields).At("count").AsInt(), 384);
  });
}

}  // namespace
}  // namespace lockstep
