#include "trainers/data/text/token_file.h"

#include <gtest/gtest.h>

#include <cmath>

#include "testing/support/files.h"

namespace lockstep {
namespace {

TokenFile Sample() {
  TokenFile::Writer writer;
  writer.Add(std::vector<Token>{{7, 0}, {8, 1}}, 9, 0.5);
  writer.Add(std::vector<Token>{{5, 0}}, 1, NAN);
  return writer.Finish(Value::Dict{{"key", "k"}});
}

TEST(TokenFileTest, AnotherProcessCouldMapTheSameRows) {
  const TokenFile own = Sample();
  const TokenFile file = TokenFile::Open(own.SharedPath()).value();
  ASSERT_EQ(file.rows().size(), 2);
  EXPECT_EQ(file[0].size(), 2);
  EXPECT_EQ(file[0][1].type_id, 1);
  EXPECT_EQ(file[1][0].id, 5);
  EXPECT_EQ(file.rows()[0].whole_length, 9);
  EXPECT_EQ(file.rows()[0].label, 0.5);
  EXPECT_EQ(file.header().At("key").AsString(), "k");
}

TEST(TokenFileTest, NoDamagedOrTruncatedFileOpens) {
  const std::string whole(Sample().bytes());
  const auto opens = [](const std::string& bytes) {
    WriteTestFile(TestFolder() / "tokens", bytes);
    return TokenFile::Open(TestFolder() / "tokens").has_value();
  };
  EXPECT_TRUE(opens(whole));
  for (size_t i = 0; i < whole.size(); ++i) {
    std::string damaged = whole;
    damaged[i] ^= 8;
    EXPECT_FALSE(opens(damaged) || opens(whole.substr(0, i))) << i;
  }
  EXPECT_FALSE(TokenFile::Open(TestFolder() / "absent"));
}

}  // namespace
}  // namespace lockstep
