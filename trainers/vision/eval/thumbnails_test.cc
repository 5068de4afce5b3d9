#include "trainers/vision/eval/thumbnails.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/types.h>

#include "trainers/data/image/datasets/demo_images.h"

namespace lockstep {
namespace {

std::string PageOf(std::vector<std::string> classes, const at::Tensor& probabilities,
                   const at::Tensor& labels) {
  const auto target = MakeTarget({TargetKind::kClasses, std::move(classes)});
  const Scores scores = target->Score(target->Records(probabilities.to(at::kDouble).log(), labels));
  return ShowScores("val", scores, DemoImages(1, 0), std::vector<int64_t>(labels.numel())).markup();
}

TEST(ThumbnailsTest, ShowsEachClassAndTheSurestMistakeFirst) {
  const std::string page =
      PageOf({"ant", "<bee>"}, torch::tensor({{0.9, 0.1}, {0.4, 0.6}, {0.2, 0.8}, {0.3, 0.7}}),
             torch::tensor({0, 0, 0, 1}));
  EXPECT_THAT(page, testing::HasSubstr("<td>ant</td><td>3</td><td>100.0%</td><td>33.3%</td>"));
  EXPECT_THAT(page,
              testing::HasSubstr("<td>&lt;bee&gt;</td><td>1</td><td>33.3%</td><td>100.0%</td>"));
  EXPECT_LT(page.find("(80%)"), page.find("(60%)"));
}

TEST(ThumbnailsTest, ManyClassesKeepTheReportSmall) {
  const std::vector<std::string> classes(1000, "class");
  EXPECT_LT(PageOf(classes, torch::ones({1000, 1000}), torch::arange(1000)).size(), 600'000);
}

}  // namespace
}  // namespace lockstep
