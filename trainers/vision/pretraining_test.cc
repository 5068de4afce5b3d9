#include "trainers/vision/pretraining.h"

#include <gtest/gtest.h>

#include "models/vision/families.h"
#include "models/vision/image_size.h"
#include "testing/support/ranks.h"
#include "trainers/vision/methods/simclr_method.h"

namespace lockstep {
namespace {

TEST(PretrainingTest, ScoresFurtherCountsOfNeighboursBeforeTheOneThatCounts) {
  RunOnRanks(2, [](const Rank& rank) {
    const RunOptions run{.demo = true};
    const Task task =
        Pretraining({.image_size = {Size::Square(8)}, .batch_size = {64}},
                    {.neighbours = 7, .bank_fraction = 0.1, .other_neighbours = {7}},
                    SimclrSpec({&FindArchitecture("resnet8_cifar"), 4, 8}))({rank, run}, nullptr)
            .value();
    task.objective->model().eval();
    const std::vector<Report> reports = task.evaluator->Evaluate(0).reports;
    const Value other = reports.at(0).fields, main = reports.at(1).fields;
    EXPECT_EQ(other.At("name").AsString(), "val/k=7");
    EXPECT_EQ(other.At("top1").AsNumber(), main.At("top1").AsNumber());
    EXPECT_GT(other.At("top5").AsNumber(), main.At("top1").AsNumber());
  });
}

}  // namespace
}  // namespace lockstep
