#include "models/vision/vit.h"

#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

namespace lockstep {
namespace {

// //testing/parity:vit_test holds every layout to timm and transformers.
constexpr VitConfig kTiny{.hidden_size = 16,
                          .depth = 3,
                          .heads = 2,
                          .intermediate_size = 24,
                          .patch_size = 4,
                          .grid = 5,
                          .registers = 2};

TEST(VitTest, PositionsAreResizedAsByInterpolation) {
  const at::Tensor table = torch::randn({1, 26, 16}, at::kDouble);
  const at::Tensor map = table.slice(1, 1).view({1, 5, 5, 16}).permute({0, 3, 1, 2});
  for (const Size grid : {Size{2, 2}, {7, 7}, {5, 3}}) {
    const std::vector scales = {(grid.height + 0.1) / 5, (grid.width + 0.1) / 5};
    for (const auto& [resize, expected] :
         {std::pair(TableResize::kByScale,
                    at::upsample_bicubic2d(map, std::nullopt, false, scales)),
          {TableResize::kBySize, at::upsample_bicubic2d(map, {grid.height, grid.width}, false)},
          {TableResize::kAntialiased,
           at::_upsample_bicubic2d_aa(map, {grid.height, grid.width}, false)}}) {
      VitConfig config = kTiny;
      config.resize = resize;
      const at::Tensor resized = ResizePositions(table, config, grid);
      EXPECT_TRUE(resized[0][0].equal(table[0][0]));
      EXPECT_TRUE(resized.slice(1, 1).allclose(expected.flatten(2).transpose(1, 2), 1e-12, 1e-12));
    }
  }
}

TEST(VitTest, RecomputingGivesTheSameGradientsWithDropPath) {
  const auto gradient = [](bool recompute) {
    torch::manual_seed(0);
    Vit vit({.settings = kTiny.Settings(), .drop_path = 0.5, .recompute = recompute}, {});
    vit.Features(torch::randint(256, {6, 12, 12, 3}, at::kByte)).pow(3).sum().backward();
    std::vector<at::Tensor> all;
    for (const at::Tensor& parameter : vit.parameters()) all.push_back(parameter.grad().flatten());
    return at::cat(all);
  };
  EXPECT_TRUE(gradient(true).equal(gradient(false)));
}

TEST(VitTest, TakesAnEmptyBatchAndCountsTheLayersAboveAParameter) {
  Vit vit({.settings = kTiny.Settings()}, {});
  EXPECT_EQ(vit.Features(torch::zeros({0, 8, 8, 3}, at::kByte)).sizes(), (at::IntArrayRef{0, 16}));
  EXPECT_EQ(vit.LayersAbove("pos_embed"), 4);
  EXPECT_EQ(vit.LayersAbove("blocks.2.norm1.weight"), 1);
  EXPECT_EQ(vit.LayersAbove("head.bias"), 0);
}

}  // namespace
}  // namespace lockstep
