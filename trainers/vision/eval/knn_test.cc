#include "trainers/vision/eval/knn.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "models/vision/families.h"
#include "testing/support/ranks.h"
#include "trainers/data/image/datasets/demo_images.h"

namespace lockstep {
namespace {

TEST(KnnTest, ANearNeighbourOutweighsTwoFarOnesUnlessVotesAreEqual) {
  const at::Tensor bank = torch::tensor({{1.0, 0.0}, {0.6, 0.8}, {0.0, 1.0}});
  const auto predict = [&](int64_t neighbours, double temperature) {
    return PredictByKnn(bank, torch::tensor({2, 1, 1}), 3, bank.slice(0, 0, 1),
                        {neighbours, temperature})
        .item<int64_t>();
  };
  EXPECT_EQ(predict(200, 0.1), 2);
  EXPECT_EQ(predict(3, 0), 1);
  EXPECT_EQ(predict(2, 0), 1);  // A tie.
  EXPECT_EQ(predict(1, 0), 2);
}

TEST(KnnTest, NeighboursAreFoundInEveryPieceOfALargeBank) {
  const at::Tensor bank = torch::tensor({0.0, 1.0}).repeat({131'073, 1});
  const at::Tensor labels = torch::zeros({bank.size(0)}, at::kLong);
  for (const auto& [row, cosine, label] :
       {std::tuple(5, 0.9, 1), {70'000, 0.8, 2}, {131'072, 0.7, 2}}) {
    bank[row][0] = cosine;
    labels[row] = label;
  }
  const at::Tensor query = torch::tensor({{1.0, 0.0}});
  EXPECT_EQ(PredictByKnn(bank, labels, 3, query, {1, 0}).item<int64_t>(), 1);
  EXPECT_EQ(PredictByKnn(bank, labels, 3, query, {3, 0}).item<int64_t>(), 2);
}

TEST(KnnTest, TakesAtLeastOneOfEachClass) {
  EXPECT_THAT(FirstOfEachClass(DemoImages(30, 0), 0.01), testing::ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_EQ(FirstOfEachClass(DemoImages(30, 0), 0.5).size(), 12);  // 2.5 of 5 rounds to 2.
}

TEST(KnnTest, EachQueryCountsOnceAndFindsItself) {
  RunOnRanks(3, [](ProcessGroup& group) {
    torch::manual_seed(0);
    const auto backbone = MakeBackbone(AtImageSize(FindArchitecture("resnet8_cifar"), {16, 16}));
    backbone->eval();
    for (const int size : {2, 20}) {
      const auto images = std::make_shared<DemoImages>(size, 0);
      BadImages bad_images(group);
      const KnnScore score =
          ScoreByKnn({*backbone, 1, 4}, {images, images}, {1}, group, bad_images);
      EXPECT_EQ(score.count, size);
      EXPECT_EQ(score.top1, 100);
      EXPECT_EQ(score.neighbours.markup().find("<figure") != std::string::npos,
                group.rank() == 0 && size > 2);
    }
  });
}

}  // namespace
}  // namespace lockstep
