#include "trainers/recipes/finetune_recipe.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace lockstep {
namespace {

using ::testing::ElementsAre;

TEST(FinetuneRecipeTest, WithoutWeightsItIsThatOfPyTorchsExample) {
  const FinetuneRecipe recipe = ChooseRecipe({.epochs = 130}, {});
  EXPECT_FALSE(recipe.adamw || recipe.schedule.cosine || recipe.warmup_share || recipe.crop_min);
  EXPECT_EQ(recipe.schedule.base, 0.1);
  EXPECT_EQ(recipe.batch_size, 256);
  EXPECT_THAT(recipe.schedule.milestones, ElementsAre(30, 60, 90, 120));
}

TEST(FinetuneRecipeTest, TheLearningRateFollowsTheModelAndTheOptimizer) {
  const FinetuneFacts resnet{.follows_script = false},
      vit{.follows_script = false, .takes_transformer_recipe = true, .has_layer_decay = true};
  EXPECT_EQ(ChooseRecipe({}, resnet).schedule.base, 1e-3);
  EXPECT_EQ(ChooseRecipe({}, {.follows_script = false, .kernel_rms = 0.25}).schedule.base, 5e-3);
  EXPECT_EQ(ChooseRecipe({.adamw = false}, resnet).schedule.base, 1e-2);
  EXPECT_EQ(ChooseRecipe({}, vit).schedule.base, 1e-4);
  EXPECT_EQ(ChooseRecipe({}, vit).layer_decay, 0.75);
  EXPECT_EQ(ChooseRecipe({.lr = 0.03}, vit).schedule.base, 0.03);
}

TEST(FinetuneRecipeTest, AGivenScheduleTakesThePlaceOfTheCosine) {
  const FinetuneRecipe recipe = ChooseRecipe({.schedule = {{4}}}, {.follows_script = false});
  EXPECT_FALSE(recipe.schedule.cosine || recipe.warmup_share);
  EXPECT_THAT(recipe.schedule.milestones, ElementsAre(4));
}

TEST(FinetuneRecipeTest, ASmallSetGetsEnoughUpdatesAndFewEvaluations) {
  const FinetuneRecipe small = ChooseRecipe({}, {.follows_script = false, .images = 100});
  EXPECT_EQ(small.schedule.epochs, 134);
  EXPECT_EQ(small.eval_freq, 10);
  const FinetuneRecipe large = ChooseRecipe({}, {.follows_script = false, .images = 100'000});
  EXPECT_EQ(large.schedule.epochs, 10);
  EXPECT_EQ(large.eval_freq, 1);
}

TEST(FinetuneRecipeTest, ANewRunFromWeightsSeesWholeImages) {
  using enum ResizeMode;
  EXPECT_EQ(ChooseRecipe({}, {.follows_script = false}).resize, kSquash);
  EXPECT_EQ(ChooseRecipe({}, {.follows_script = false, .resize = kPad}).resize, kPad);
  EXPECT_EQ(ChooseRecipe({.resize = kCrop}, {.follows_script = false}).resize, kCrop);
  EXPECT_EQ(ChooseRecipe({}, {.follows_script = false, .keeps_resize = true}).resize, std::nullopt);
  EXPECT_EQ(ChooseRecipe({}, FinetuneFacts()).resize, std::nullopt);
}

}  // namespace
}  // namespace lockstep
