#include "trainers/cli/text/question_flags.h"

#include <gtest/gtest.h>

#include "absl/flags/reflection.h"
#include "trainers/cli/text/nli_flags.h"

namespace lockstep {
namespace {

TEST(QuestionFlagsTest, AnyOfThemAsksForAPrediction) {
  const absl::FlagSaver saver;
  const CommandLineSpec spec{"", {&nli_flags, &question_flags}};
  CommandLine training(spec, {"--max_length=9"});
  EXPECT_FALSE(QuestionsFromFlags(training, {}));
  CommandLine answering(spec, {"--text=a", "--zero_shot=b, c", "--window_overlap=3"});
  const PredictOptions options = QuestionsFromFlags(answering, {}).value();
  EXPECT_EQ(options.zero_shot, (std::vector<std::string>{"b", "c"}));
  EXPECT_EQ(answering.warnings().size(), 1);
}

}  // namespace
}  // namespace lockstep
