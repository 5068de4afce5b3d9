#include "trainers/data/image/datasets/subsets.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "testing/support/errors.h"
#include "trainers/data/image/datasets/image_files.h"

namespace lockstep {
namespace {

// Has this many images of the classes "a", "b" and so on.
SharedImages Images(const std::vector<int>& counts) {
  Catalog catalog;
  std::vector<std::string> labels;
  for (char name = 'a'; const int count : counts) {
    for (int i = 0; i < count; ++i)
      catalog.names.push_back(labels.emplace_back(1, name) + std::to_string(i));
    ++name;
  }
  catalog.SetLabels(labels);
  return std::make_shared<ImageFiles>("", catalog);
}

std::set<std::string> Names(const ImageSource& source) {
  std::set<std::string> names;
  for (int64_t i = 0; i < source.size(); ++i) names.insert(source.name(i));
  return names;
}

TEST(SubsetsTest, HoldsOutPartOfEachClassByTheSeed) {
  const auto [rest, held] = HoldOut(Images({40, 2}), 0.1, 0);
  EXPECT_EQ(held->size(), 4 + 1);
  std::set<std::string> all = Names(*rest);
  all.merge(Names(*held));
  EXPECT_EQ(all.size(), 42);
  EXPECT_EQ(rest->size(), 37);
  EXPECT_NE(Names(*HoldOut(Images({40, 2}), 0.1, 1).held), Names(*held));
  EXPECT_THAT(Names(*HoldOut(Images({40, 2, 9}), 0.1, 0).held),
              testing::IsSupersetOf(Names(*held)));
  EXPECT_INPUT_ERROR(HoldOut(Images({40, 1}), 0.1, 0), "'b' has 1");
}

TEST(SubsetsTest, FewerLabelsAreAmongMore) {
  EXPECT_THAT(Names(*FewOfEachClass(Images({30, 9}), 5, 0)),
              testing::IsSupersetOf(Names(*FewOfEachClass(Images({30, 9}), 2, 0))));
  EXPECT_EQ(FewOfEachClass(Images({30, 9}), 9, 0)->size(), 18);
  EXPECT_INPUT_ERROR(FewOfEachClass(Images({30, 9}), 10, 0), "'b' has 9; add images");
}

}  // namespace
}  // namespace lockstep
