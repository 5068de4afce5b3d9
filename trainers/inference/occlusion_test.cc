#include "trainers/inference/occlusion.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "trainers/targets/label_scheme.h"

namespace lockstep {
namespace {

TEST(OcclusionTest, TheMapPeaksWhereTheModelLooks) {
  const auto target = MakeTarget({TargetKind::kClasses, {"dark", "bright"}});
  // The model reads only the cell in row 1 and column 6 of the grid.
  const auto model = [](const at::Tensor& images) {
    const at::Tensor seen = images.slice(1, 2, 4).slice(2, 24, 28).to(at::kFloat).mean({1, 2, 3});
    return at::stack({at::zeros_like(seen), seen / 10}, 1);
  };
  const at::Tensor map =
      OcclusionMap(model, *target, at::full({16, 32, 3}, 200, at::kByte), {0, 0, 0});
  EXPECT_EQ(map[1][6].item<double>(), 1);
  EXPECT_EQ(map.slice(0, 3).max().item<double>(), 0);
  EXPECT_EQ(map.slice(1, 0, 5).max().item<double>(), 0);
}

}  // namespace

}  // namespace lockstep
