#include "trainers/text/saved_task.h"

#include <gtest/gtest.h>

#include "models/text/model_folder.h"
#include "testing/support/errors.h"

namespace lockstep {
namespace {

SavedTask RoundTrip(const SavedTask& task) {
  return SavedTask::In(Value::Dict{{kTextTaskKey, task.ToValue()}}).value();
}

TEST(SavedTaskTest, FillsInOnlyWhatIsUnsaid) {
  const SavedTask task = RoundTrip({{TargetKind::kClasses, {"a", "b"}}, "body"});
  PairFormat unsaid,
      said{{.premise = "title", .single_text = true}, {}, "", {TargetKind::kRegression}};
  EXPECT_TRUE(task.Complete(unsaid, false));
  EXPECT_EQ(unsaid.scheme.classes, task.scheme.classes);
  EXPECT_EQ(unsaid.columns.premise, "body");
  EXPECT_FALSE(task.Complete(said, true));
  EXPECT_EQ(said.scheme.kind, TargetKind::kRegression);
}

TEST(SavedTaskTest, KeepsTheUsersWordsAndRefusesALaterVersion) {
  EXPECT_EQ(
      RoundTrip({{.words = {{"true", Label::kEntailment}}}}).scheme.NameOf(Label::kEntailment),
      "true");
  EXPECT_FALSE(SavedTask::In(Value::Dict()));
  EXPECT_INPUT_ERROR(SavedTask::In(Value::Dict{{kTextTaskKey, Value::Dict{{"format_version", 9}}}}),
                     "version is 9");
}

}  // namespace
}  // namespace lockstep
