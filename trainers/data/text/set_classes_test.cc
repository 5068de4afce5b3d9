#include "trainers/data/text/set_classes.h"

#include <gtest/gtest.h>

#include "testing/support/errors.h"

namespace lockstep {
namespace {

PairSet SetOf(const std::vector<std::string>& classes) {
  PairSet set{.path = "rows.csv", .classes = classes};
  for (size_t i = 0; i < classes.size(); ++i) {
    set.rows.emplace_back("0", "text", "", Label::kNone).target = static_cast<double>(i);
    set.first_uses.push_back("line " + std::to_string(i + 2));
  }
  return set;
}

TEST(SetClassesTest, RenumbersByNameOrByPosition) {
  PairSet named = SetOf({"b", "a"}), numbered = SetOf({"1", "0"}), stars = SetOf({"2.0", "1"});
  Renumber(named, {"a", "b", "c"});
  Renumber(numbered, {"a", "b"});
  Renumber(stars, {"1", "2"});
  for (const PairSet& set : {named, numbered, stars}) EXPECT_EQ(set.rows[0].target, 1);
  EXPECT_EQ(numbered.warnings.size(), 1);
  PairSet other = SetOf({"a", "B"}), beyond = SetOf({"1", "2"});
  EXPECT_INPUT_ERROR(Renumber(other, {"a", "b"}), "line 3 has the label 'B'");
  EXPECT_INPUT_ERROR(Renumber(beyond, {"a", "b"}), "counted from 0");
}

}  // namespace
}  // namespace lockstep
