#include "trainers/data/image/shards/shard_description.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testing/support/errors.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

TEST(ShardDescriptionTest, KeepsNamesByteForByte) {
  const std::vector<std::string> classes = {"\xea\xee\xf2", "\xef\xb8\xf1", "café \\xea"};
  WriteTestFile(TestFolder() / kShardsFile, DescribeShards(classes));
  EXPECT_EQ(ShardDescription::Read(TestFolder()).classes, classes);
}

TEST(ShardDescriptionTest, RefusesAnUnfinishedPack) {
  WriteTestFile(TestFolder() / kUnfinishedFile, "");
  WriteTestFile(TestFolder() / "train" / kShardsFile, "{}");
  EXPECT_INPUT_ERROR(ShardDescription::Read(TestFolder() / "train"), "has not finished");
}

}  // namespace
}  // namespace lockstep
