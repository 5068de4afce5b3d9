#include "trainers/vision/classifier_setup.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/types.h>

#include "models/vision/families.h"
#include "models/vision/image_size.h"
#include "testing/support/errors.h"
#include "testing/support/ranks.h"
#include "trainers/vision/eval/features.h"
#include "trainers/vision/scored_images.h"

namespace lockstep {
namespace {

ClassifierSetup Open(const TaskContext& context, std::optional<int64_t> classes) {
  const MethodSpec spec{.architecture = &FindArchitecture("resnet8_cifar"), .supervised = true};
  return OpenForClassifier(context, nullptr,
                           {.val_fraction = 0.01,
                            .labels_per_class = 3,
                            .image_size = {Size::Square(8)},
                            .batch_size = {8}},
                           spec, {classes});
}

TEST(ClassifierSetupTest, SizesTheClassifierAndCountsEveryRanksPredictions) {
  RunOnRanks(2, [](const Rank& rank) {
    const RunOptions run{.demo = true};
    EXPECT_INPUT_ERROR(Open({rank, run}, 5), "but the data has 6");
    const auto [setup, outputs] = Open({rank, run}, std::nullopt);
    EXPECT_EQ(outputs, 6);
    EXPECT_EQ(setup->data.train->size(), 18);
    EXPECT_TRUE(setup->drops_last);  // Two images are too few for two groups of batch norm.
    const auto backbone = MakeBackbone(setup->architecture);
    backbone->eval();
    const ScoredImages val(*setup, *backbone, *setup->data.val, *setup->data.val);
    const auto perfect = [&](const at::Tensor&) {
      return at::one_hot(LabelsOf(*setup->data.val, val.samples, c10::kCPU), outputs);
    };
    const std::string page = val.Score(perfect, false).second.markup();
    EXPECT_EQ(
        page.find("<td>rings</td><td>3</td><td>100.0%</td><td>100.0%</td>") != std::string::npos,
        rank.group.rank() == 0);
  });
}

}  // namespace
}  // namespace lockstep
