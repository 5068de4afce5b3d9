#include "trainers/run/report/outcome.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testing/support/files.h"

namespace lockstep {
namespace {

Value Score(int64_t step, const char* name, double top1, bool best) {
  return Value::Dict{
      {"kind", "eval"}, {"step", step}, {"name", name}, {"top1", top1}, {"best", best}};
}

TEST(OutcomeTest, GivesTheScoreOfTheModelThatIsKeptAndACommandThatIsSafe) {
  Outcome outcome({"best", "final", "predict", "IMAGES"});
  // The first is higher, but a rewind has set its model aside.
  for (const Value& line : {Score(1, "val", 90, true), Score(2, "val/lr=1", 5, true),
                            Score(2, "val", 80, true), Score(3, "val", 70, false)})
    outcome.Add(line);
  std::filesystem::current_path(TestFolder());
  EXPECT_EQ(outcome.Describe("it's; rm").command, "");
  WriteTestFile(TestFolder() / "it's; rm/best", "");
  const Outcome::Text text = outcome.Describe("it's; rm");
  EXPECT_THAT(text.sentences,
              testing::ElementsAre("best top-1 80.00% at step 2; last 70.00% at step 3",
                                   "the best model is it's; rm/best"));
  EXPECT_EQ(text.command, R"(predict 'it'\''s; rm/best' IMAGES)");
}

}  // namespace
}  // namespace lockstep
