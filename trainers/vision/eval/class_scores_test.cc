#include "trainers/vision/eval/class_scores.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "trainers/data/image/datasets/demo_images.h"

namespace lockstep {
namespace {

using testing::HasSubstr;

TEST(ClassScoresTest, NamesTheWorstClassesAndShowsTheSurestMistakeFirst) {
  ClassScores scores({"ant", "<bee>"});
  for (const Prediction& each :
       std::vector<Prediction>{{0, 0, 0, 0.9}, {1, 0, 1, 0.6}, {2, 0, 1, 0.8}, {3, 1, 1, 0.7}})
    scores.Add(each);
  EXPECT_THAT(scores.Lines(), testing::ElementsAre("accuracy 50.00% (2 of 4); the worst classes:",
                                                   "  ant: 1 of 3 right, and 2 taken for <bee>"));
  const std::string page = scores.Show(DemoImages(4, 0)).markup();
  EXPECT_THAT(page, HasSubstr("<td>ant</td><td>3</td><td>100.0%</td><td>33.3%</td>"));
  EXPECT_THAT(page, HasSubstr("<td>&lt;bee&gt;</td><td>1</td><td>33.3%</td><td>100.0%</td>"));
  EXPECT_LT(page.find("(80%)"), page.find("(60%)"));
}

TEST(ClassScoresTest, ManyClassesKeepTheReportSmall) {
  ClassScores scores({});
  for (int64_t label = 0; label < 1000; ++label) scores.Add({0, label, 0, 0.5});
  EXPECT_EQ(scores.Lines().size(), 6);
  EXPECT_LT(scores.Show(DemoImages(1, 0)).markup().size(), 600'000);
}

}  // namespace
}  // namespace lockstep
