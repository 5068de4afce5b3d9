#include "trainers/targets/saved_task.h"

#include <gtest/gtest.h>

#include "models/io/json.h"
#include "testing/support/errors.h"

namespace lockstep {
namespace {

TEST(SavedTaskTest, KeepsTheSchemeAndTheInputs) {
  const SavedTask task{
      {TargetKind::kMultiLabel, {"a"}, {{"true", Label::kEntailment}}, "|", {0.25}},
      Value::Dict{{"label_column", "tags"}}};
  const SavedTask again = SavedTask::In(RequireJson(ToJson(task.Entries()))).value();
  EXPECT_EQ(ToJson(again.Entries()), ToJson(task.Entries()));
  EXPECT_EQ(again.scheme.NameOf(Label::kEntailment), "true");
  EXPECT_EQ(again.scheme.thresholds, std::vector{0.25});
  EXPECT_EQ(again.Column("label_column"), "tags");
}

TEST(SavedTaskTest, RefusesALaterVersion) {
  EXPECT_FALSE(SavedTask::In(Value::Dict()));
  EXPECT_INPUT_ERROR(SavedTask::In(RequireJson(R"({"lockstep_task": {"format_version": 9}})")),
                     "version is 9");
}

}  // namespace
}  // namespace lockstep
