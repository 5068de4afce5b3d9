#include "trainers/recipes/text_recipe.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

TEST(TextRecipeTest, OnlyTheUsersOwnTasksHaveOtherDefaultsThanTheScript) {
  const TextRecipe nli =
      ChooseRecipe({}, TextFacts{.rows_per_epoch = 100, .global_batch_size = 16});
  EXPECT_EQ(nli.learning_rate, 1e-5);
  EXPECT_EQ(nli.total_steps, 12);
  const TextRecipe own = ChooseRecipe({}, TextFacts{.is_nli = false});
  EXPECT_EQ(own.learning_rate, 5e-5);
  EXPECT_EQ(own.epochs, 3);
  EXPECT_EQ(ChooseRecipe({.epochs = 2}, TextFacts{.is_nli = false}).epochs, 2);
}

TEST(TextRecipeTest, WarmsUpOverATenthOfTheRun) {
  const TextRecipe recipe = ChooseRecipe({.learning_rate = 9, .total_step = 100}, TextFacts());
  EXPECT_DOUBLE_EQ(recipe.LrAt(5), 4.5);
  EXPECT_DOUBLE_EQ(recipe.LrAt(80), 2);
}

TEST(TextRecipeTest, TheLstmHasAdamsDefaultUnlessAnotherIsGiven) {
  const TextFacts lstm{.is_lstm = true, .rows_per_epoch = 100};
  EXPECT_EQ(ChooseRecipe({}, lstm).LrAt(0), 1e-3);
  EXPECT_EQ(ChooseRecipe({.learning_rate = 1e-5}, lstm).LrAt(150), 1e-5);
}

}  // namespace
}  // namespace lockstep
