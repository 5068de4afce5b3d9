#include "trainers/run/report/dashboard.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "distributed/base/file_text.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

using testing::HasSubstr;
using testing::Not;

// //testing/e2e:dashboard_test reads the event files with TensorBoard.
TEST(DashboardTest, TheReportHasTheHistoryAndTheEventsOnlyWhatIsNew) {
  Dashboard dashboard(TestFolder(),
                      Value::Dict{{"trainer", "moco"}, {"options", Value::Dict{{"arch", "<net>"}}}},
                      {Value::Dict{{"kind", "train"}, {"step", 0}, {"loss", 3.5}},
                       Value::Dict{{"kind", "train"}, {"step", 1}, {"loss", 2.5}}},
                      /*step=*/1);
  EXPECT_THAT(FileText(TestFolder() / "report.html"), HasSubstr("http-equiv"));
  dashboard.Add(
      Value::Dict{{"kind", "eval"}, {"step", 2}, {"name", "val"}, {"top1", 50.0}, {"count", 9}});
  dashboard.Refresh("finished at step 2");

  const std::string report = FileText(TestFolder() / "report.html");
  for (const char* part :
       {"train/loss", "top-1 50.00% at step 2", "&lt;net&gt;", "finished at step 2"})
    EXPECT_THAT(report, HasSubstr(part));
  for (const char* part : {"val/count", "http-equiv"}) EXPECT_THAT(report, Not(HasSubstr(part)));

  std::string events;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(TestFolder())) {
    if (file.extension() == ".lockstep") events += FileText(file);
  }
  EXPECT_THAT(events, HasSubstr("val/top1"));
  EXPECT_THAT(events, Not(HasSubstr("train/loss")));
}

TEST(DashboardTest, AnEvaluationSetNamedTrainHasACurveOfItsOwn) {
  const Dashboard dashboard(
      TestFolder(), Value::Dict{{"trainer", "nli"}},
      {Value::Dict{{"kind", "eval"}, {"step", 0}, {"name", "train"}, {"top1", 40.0}},
       Value::Dict{{"kind", "eval"}, {"step", 1}, {"name", "train"}, {"top1", 50.0}}},
      /*step=*/1);
  const std::string report = FileText(TestFolder() / "report.html");
  EXPECT_THAT(report, HasSubstr("eval/train/top1"));
}

}  // namespace
}  // namespace lockstep
