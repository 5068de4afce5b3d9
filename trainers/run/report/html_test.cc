#include "trainers/run/report/html.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace lockstep {
namespace {

TEST(HtmlTest, TextStaysTextInContentAndAttributes) {
  EXPECT_EQ(Html::Element("p", "<b>&amp;", {{"title", "\" onload=\"x"}}).markup(),
            "<p title=\"&quot; onload=&quot;x\">&lt;b&gt;&amp;amp;</p>");
  EXPECT_EQ(Html::Table({{"a"}, {"<"}}).markup(),
            "<table><tr><th>a</th></tr><tr><td>&lt;</td></tr></table>");
}

using testing::HasSubstr;

TEST(ChartTest, SpansThePlotAndCentresAConstant) {
  EXPECT_THAT(Chart("", {{"loss", {{0, 9}, {10, 1}}}}).markup(),
              HasSubstr("M66.0 8.0L332.0 148.0"));
  EXPECT_EQ(Chart("", {{"dot", {{5, 2}}}}).markup(), "");
  EXPECT_EQ(Chart("", {{"constant", {{5, 2}, {6, 2}}}}).markup(), "");
}

TEST(ChartTest, AMillionPointsStaySmall) {
  std::vector<Point> points(1'000'000);
  points.back() = {1, 1};
  EXPECT_LT(Chart("", {{"loss", points}}).markup().size(), 10'000U);
}

}  // namespace
}  // namespace lockstep
