#include "trainers/cli/answer_flags.h"

#include <gtest/gtest.h>

#include "absl/flags/reflection.h"
#include "trainers/cli/nli_flags.h"

namespace lockstep {
namespace {

TEST(AnswerFlagsTest, AnyOfThemAsksForAPredictionWithTheModelsOwnLength) {
  const absl::FlagSaver saver;
  const CommandLineSpec spec{"", {&nli_flags, &answer_flags}};
  CommandLine training(spec, {"--max_length=9"});
  EXPECT_FALSE(PredictOptionsFromFlags(training, {}));
  CommandLine answering(spec, {"--text=a", "--zero_shot=b, c", "--window_overlap=3"});
  const PredictOptions options = PredictOptionsFromFlags(answering, {}).value();
  EXPECT_EQ(options.zero_shot, (std::vector<std::string>{"b", "c"}));
  EXPECT_FALSE(options.max_length);
  EXPECT_EQ(answering.warnings().size(), 1);
}

}  // namespace
}  // namespace lockstep
