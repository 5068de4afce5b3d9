#include "trainers/cli/text/nli_flags.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/flags/reflection.h"
#include "testing/support/errors.h"
#include "trainers/cli/command_line.h"
#include "trainers/cli/text/answer_flags.h"

namespace lockstep {
namespace {

NliOptions Read(const std::vector<std::string>& arguments) {
  const absl::FlagSaver saver;
  CommandLine command_line({"", {&nli_flags, &answer_flags}}, arguments);
  return NliOptionsFromFlags(command_line);
}

TEST(NliFlagsTest, AClassNameStandsForAHubModelOrABaseline) {
  EXPECT_EQ(Read({"--model_class_name=roberta-base"}).model, "FacebookAI/roberta-base");
  const NliOptions lstm = Read({"--model_class_name=lstm-resencoder", "--model=mine", "--lr=1e-5"});
  EXPECT_EQ(lstm.model, "mine");
  EXPECT_EQ(lstm.baseline, "lstm-resencoder");
  EXPECT_EQ(lstm.choices.learning_rate, 1e-5);
  EXPECT_INPUT_ERROR(Read({"--model_class_name=bert-base", "--model=mine"}), "keep one");
}

}  // namespace

}  // namespace lockstep
