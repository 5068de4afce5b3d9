#include "trainers/recipes/text_recipe.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

TEST(TextRecipeTest, NliKeepsTheScriptsDefaults) {
  const TextRecipe nli =
      ChooseRecipe({}, TextFacts{.rows_per_epoch = 100, .global_batch_size = 16});
  EXPECT_EQ(nli.learning_rate, 1e-5);
  EXPECT_EQ(nli.total_steps, 12);
  EXPECT_TRUE(nli.reasons.empty());
}

TEST(TextRecipeTest, OtherTasksFollowTheDataAndTheModelUnlessAFlagIsGiven) {
  const auto facts = [](int64_t rows, int64_t hidden_size) {
    return TextFacts{.follows_script = false,
                     .rows_per_epoch = rows,
                     .global_batch_size = 16,
                     .hidden_size = hidden_size};
  };
  EXPECT_EQ(ChooseRecipe({}, facts(100'000, 768)).epochs, 3);
  EXPECT_EQ(ChooseRecipe({}, facts(640, 768)).total_steps, 400);
  EXPECT_EQ(ChooseRecipe({}, facts(20, 768)).total_steps, 400);
  EXPECT_GT(ChooseRecipe({}, facts(640, 384)).learning_rate,
            2 * ChooseRecipe({}, facts(640, 768)).learning_rate);

  const TextRecipe given = ChooseRecipe({.learning_rate = 0.5, .epochs = 2}, facts(640, 384));
  EXPECT_EQ(std::pair(given.learning_rate, given.total_steps), std::pair(0.5, int64_t{80}));
  EXPECT_TRUE(given.reasons.empty());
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
