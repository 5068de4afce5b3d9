#include "trainers/data/image/shards/shard_index.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"
#include "trainers/data/image/shards/shard_description.h"
#include "trainers/data/image/shards/tar.h"

namespace lockstep {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Catalog ListTar(const std::string& members, const ListOptions& options = {}) {
  WriteTestFile(TestFolder() / "a.tar", members + TarEnd());
  Listing notes;
  return ListShards(TestFolder(), {"a.tar"}, {options, notes.stamps, notes.warnings});
}

// A sample for each label, with no .cls file for an empty one.
Catalog List(const std::vector<std::string>& labels, bool packed = false) {
  std::string tar;
  for (size_t i = 0; i < labels.size(); ++i) {
    tar += TarMember(absl::StrCat(i, ".jpg"), "x");
    if (!labels[i].empty()) tar += TarMember(absl::StrCat(i, ".cls"), labels[i]);
    if (packed) tar += TarMember(absl::StrCat(i, ".path"), "a.jpg");
  }
  return ListTar(tar);
}

TEST(ShardIndexTest, ASampleWithoutItsLabelIsNamed) {
  for (const char* label : {"", "-1", "nan"}) EXPECT_INPUT_ERROR(List({"0", label}), "1.jpg in ");
}

TEST(ShardIndexTest, ATestSetOfMinusOnesHasNoLabels) {
  const Catalog catalog = List({"-1", "-1"});
  EXPECT_THAT(catalog.names, ElementsAre("0.jpg", "1.jpg"));
  EXPECT_THAT(catalog.classes, IsEmpty());
}

TEST(ShardIndexTest, RefusesANewerFormatEvenWithoutLabels) {
  WriteTestFile(TestFolder() / kShardsFile, R"({"format_version": 1000})");
  EXPECT_INPUT_ERROR(List({""}), "format version is 1000");
}

TEST(ShardIndexTest, ADescriptionThatIsCutShortMattersOnlyBesidePackedShards) {
  WriteTestFile(TestFolder() / kShardsFile, R"({"format_version": 1, "classes": ["a)");
  EXPECT_THAT(List({"0"}).classes, ElementsAre("0"));
  EXPECT_INPUT_ERROR(List({"0"}, /*packed=*/true), "shards.json is damaged");
}

TEST(ShardIndexTest, KeysAndExtensionsMayHaveDots) {
  EXPECT_THAT(ListTar(TarMember("a.input.jpg", "x") + TarMember("a.output.cls", "2")).labels,
              ElementsAre(2));
  const Catalog catalog = ListTar(TarMember("__meta__/0.jpg", "x") + TarMember("a.1.cls", "1") +
                                  TarMember("a.1.jpg", "x") + TarMember("a.1.seg.png", "x") +
                                  TarMember("a.2.gif", "x") + TarMember("a.2.cls", "0"));
  EXPECT_THAT(catalog.names, ElementsAre("a.1.jpg", "a.2.gif"));
  EXPECT_THAT(catalog.labels, ElementsAre(1, 0));
}

TEST(ShardIndexTest, TwoClassesOfOneNameAreRefusedUnlessLabelsAreOptional) {
  WriteTestFile(TestFolder() / kShardsFile, DescribeShards({"\ufffd", "\ufffd"}));
  EXPECT_INPUT_ERROR(List({"0", "1"}), "two classes named");
  const Catalog catalog =
      ListTar(TarMember("0.jpg", "x") + TarMember("0.cls", "1"), {.labels_optional = true});
  EXPECT_THAT(catalog.names, ElementsAre("0.jpg"));
  EXPECT_THAT(catalog.classes, IsEmpty());
}

}  // namespace
}  // namespace lockstep
