#include "trainers/data/tables/list_cell.h"

#include "gtest/gtest.h"
#include "models/io/json.h"

namespace lockstep {
namespace {

std::string ItemsAsJson(const char* cell) { return ToJson(ItemsIn(cell)); }

TEST(ListCellTest, ReadsListsAsJsonPythonAndNumPyPrintThem) {
  EXPECT_EQ(ItemsAsJson(R"([1, "a"])"), R"([1,"a"])");
  EXPECT_EQ(ItemsAsJson("[100 101]"), "[100,101]");
  EXPECT_EQ(ItemsAsJson("['a, b'\n 'c']"), R"(["a, b","c"])");
  EXPECT_EQ(ItemsAsJson(R"(['it\'s', "b's", 'c:\\x', '\xe9'])"), R"(["it's","b's","c:\\x","é"])");
}

TEST(ListCellTest, AnyOtherCellIsOneItem) {
  EXPECT_EQ(ItemsAsJson("[citation needed]"), R"(["[citation needed]"])");
  EXPECT_EQ(ItemsAsJson("['tis so]"), R"(["['tis so]"])");
  EXPECT_EQ(ToJson(ItemsIn(7)), "[7]");
}

}  // namespace
}  // namespace lockstep
