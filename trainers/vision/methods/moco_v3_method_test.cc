#include "trainers/vision/methods/moco_v3_method.h"

#include <gtest/gtest.h>

#include <cmath>

#include "models/vision/image_size.h"
#include "models/vision/vit.h"
#include "testing/support/method_run.h"

namespace lockstep {
namespace {

TEST(MocoV3MethodTest, AtAHighTemperatureAllKeysAreAlike) {
  MethodRun run(MocoV3Spec(
      {.architecture = TinyArchitecture(), .dim = 4, .hidden_dim = 8, .temperature = 1e4}));
  EXPECT_EQ(run.Copy("base_encoder.layer1.0.bn2.weight").abs().sum().item<double>(), 0);
  EXPECT_NEAR(run.Update(0).value.item<double>() / 1e4, 4 * std::log(4), 1e-3);
}

TEST(MocoV3MethodTest, ANewVitHasTwelveHeadsAndFixedSinusoidalPositions) {
  MethodSpec spec = MocoV3Spec({.dim = 4, .hidden_dim = 8, .freezes_patches = true});
  MethodContext context = TinyContext();
  context.architecture = AtImageSize(ChangeVit(FindArchitecture("vit_tiny"),
                                               [](VitConfig& config) {
                                                 config.depth = 1;
                                                 config.patch_size = 4;
                                               }),
                                     Size::Square(8));
  context.architecture = spec.customize(context.architecture, /*is_new=*/true);
  EXPECT_EQ(VitConfig::Of(context.architecture.settings).heads, 12);
  MethodRun run(spec, context);
  const at::Tensor patches = run.Copy("base_encoder.patch_embed.proj.weight");
  run.Update(0);
  EXPECT_TRUE(patches.equal(run.Copy("base_encoder.patch_embed.proj.weight")));
  // The third patch is in row 1 and column 0.
  const at::Tensor third = run.Copy("base_encoder.pos_embed")[0][3].view({4, 48});
  const double angle = std::pow(10000, -4.0 / 192);
  EXPECT_TRUE(
      third.select(1, 1).allclose(torch::tensor({std::sin(angle), std::cos(angle), 0.0, 1.0})));
}

}  // namespace
}  // namespace lockstep
