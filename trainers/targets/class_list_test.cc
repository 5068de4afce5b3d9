#include "trainers/targets/class_list.h"

#include <gtest/gtest.h>

#include "testing/support/errors.h"

namespace lockstep {
namespace {

TEST(ClassListTest, EverySpellingGivesTheSameList) {
  for (const char* cell :
       {"b, a", "a,b,a,", R"(["b", "a"])", R"(['a', "b"])", "['b' 'a']", "[a, b]"})
    EXPECT_EQ(ParseClassList(cell, ""), R"(["a","b"])") << cell;
  for (const char* cell : {"2,0", "[0, 2]", "[0 2]", "[1, 0, 1]", "[1.0, 0.0, 1.0, 0.0]", "[1 0 1]",
                           "[1. 0.\n 1.]", "[ True False  True]", "[true, false, true]"})
    EXPECT_EQ(ParseClassList(cell, ""), R"(["0","2"])") << cell;
  EXPECT_EQ(ParseClassList("[0.0, 1.0]", ""), R"(["1"])");
  EXPECT_EQ(ParseClassList("a, b|c", "|"), R"(["a, b","c"])");
  EXPECT_EQ(ParseClassColumns({"b", "c", "a"}, {"1.0", "0", "TRUE"}), R"(["a","b"])");
  EXPECT_EQ(JoinClassLists(R"(["b"])", "a"), R"(["a","b"])");
}

TEST(ClassListTest, NoClassIsALabelAndNullIsNone) {
  for (const char* cell : {"", " ", "[]", "[ ]", "[0, 0, 0]"})
    EXPECT_EQ(ParseClassList(cell, ""), "[]") << cell;
  EXPECT_EQ(ParseClassColumns({"a", "b"}, {"0", "0"}), "[]");
  EXPECT_EQ(ParseClassList(kNullCell, ""), "");
  EXPECT_EQ(ParseClassColumns({"a", "b"}, {"", " "}), "");
}

TEST(ClassListTest, WhatIsUnclearIsRefused) {
  EXPECT_INPUT_ERROR(ParseClassList("[1, 1]", ""), "two classes");
  EXPECT_INPUT_ERROR(ParseClassList("[0.2, 0.8]", ""), "whole numbers");
  EXPECT_INPUT_ERROR(ParseClassList("['a', 'b]", ""), "quotes");
  EXPECT_INPUT_ERROR(ParseClassColumns({"a", "b"}, {"1", "3"}), "'3' in the column 'b'");
  EXPECT_INPUT_ERROR(ParseClassColumns({"a", "b"}, {"1", ""}), "column 'b'");
}

}  // namespace
}  // namespace lockstep
