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

}  // namespace
}  // namespace lockstep
