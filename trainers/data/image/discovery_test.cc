#include "trainers/data/image/discovery.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"
#include "trainers/data/image/shards/tar.h"

namespace lockstep {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Files = std::map<std::string, std::string>;

Listing List(const Files& files, DataRequest request = {}) {
  const std::filesystem::path root = TestFolder() / "data";
  std::filesystem::remove_all(root);
  for (const auto& [name, content] : files) WriteTestFile(root / name, content);
  request.path = root / request.path;
  if (!request.val_path.empty()) request.val_path = root / request.val_path;
  return ListImageData(request);
}

// Images and classes, and the file of the first validation image.
std::string Found(const Files& files, const DataRequest& request = {}) {
  const Listing listing = List(files, request);
  return absl::StrCat(listing.train.names.size(), " in ", listing.train.classes.size(),
                      listing.val.names.empty() ? "" : ", " + listing.val.FileOf(0).string());
}

std::string Shard() { return TarMember("1.jpg", "x") + TarMember("1.cls", "2") + TarEnd(); }

TEST(DiscoveryTest, Folders) {
  EXPECT_EQ(Found({{"train/a/1.jpg", ""}, {"validation/a/2.jpg", ""}, {"test/a/3.jpg", ""}}),
            "1 in 1, validation/a/2.jpg");
  EXPECT_EQ(Found({{"train/a/1.jpg", ""}, {"val/2.jpg", ""}, {"test/a/3.jpg", ""}}),
            "1 in 1, test/a/3.jpg");
  EXPECT_EQ(Found({{"a/1.jpg", ""}, {"b/1.jpg", ""}, {"old.tar", ""}}), "2 in 2");
  EXPECT_EQ(Found({{"1.jpg", ""}, {"2020/May/1.jpg", ""}}), "2 in 0");
  EXPECT_EQ(Found({{"1.jpg", ""}, {"a/1.jpg", ""}}, {.needs_labels = true}), "1 in 1");
  EXPECT_EQ(Found({{"x/a/1.jpg", ""}, {"y/a/2.jpg", ""}}, {"x", "y"}), "1 in 1, ../y/a/2.jpg");
}

TEST(DiscoveryTest, Lists) {
  const Files files = {
      {"train/1.jpg", ""}, {"val/2.jpg", ""}, {"train.csv", "1.jpg,a\n"}, {"val.txt", "2.jpg a\n"}};
  EXPECT_EQ(Found(files), "1 in 1, val/2.jpg");
  EXPECT_EQ(Found(files, {"train.csv"}), "1 in 1");
  EXPECT_EQ(Found({{"1.jpg", ""}, {"2.jpg", ""}, {"labels.csv", "1.jpg,a\n2.jpg,b\n"}}), "2 in 2");
}

TEST(DiscoveryTest, Shards) {
  const Files files = {
      {"s-train-0.tar", Shard()}, {"s-train-1.tar", Shard()}, {"s-val-0.tar", Shard()}};
  EXPECT_EQ(Found(files), "2 in 3, s-val-0.tar");
  EXPECT_EQ(Found(files, {"s-train-{0..1}.tar", "s-val-0.tar"}), "2 in 3, ./s-val-0.tar");
  EXPECT_EQ(Found({{"train/0.tar", Shard()}, {"test/0.tar", Shard()}}), "1 in 3, test/0.tar");
  EXPECT_INPUT_ERROR(Found(files, {"s-train-{0..2}.tar"}), "s-train-2.tar: No such file");
}

TEST(DiscoveryTest, WarnsOfLayoutsThatAreNearlyRight) {
  EXPECT_THAT(List({{"train/a/1.jpg", ""}, {"val/1.jpg", ""}}).warnings,
              ElementsAre(HasSubstr("no class folders")));
  EXPECT_THAT(List({{"Train/a/1.jpg", ""}, {"More/a/1.jpg", ""}}).warnings,
              ElementsAre(HasSubstr("taken for a class")));
  EXPECT_THAT(List({{"data/train/a/1.jpg", ""}}).warnings,
              ElementsAre(HasSubstr("the only class")));
  EXPECT_THAT(List({{"a/1.jpg", ""}, {"a/2.jfif", ""}}).warnings,
              ElementsAre(HasSubstr("a/2.jfif")));
  EXPECT_THAT(List({{"1.jpg", ""}, {"labels.csv", "0,1.jpg\n1,2.jpg\n2,3.jpg\n"}}).warnings,
              ElementsAre(HasSubstr("a class of its own")));
  EXPECT_THAT(List({{".git/HEAD", ""}, {"a/1.jpg", ""}, {"b/x.txt", ""}}).warnings,
              ElementsAre(HasSubstr("b has no images")));
}

TEST(DiscoveryTest, Refuses) {
  EXPECT_INPUT_ERROR(List({{"x", ""}}, {"gone"}), "gone cannot be opened: No such file");
  EXPECT_INPUT_ERROR(List({{"a/x.txt", ""}}), "no images");
  EXPECT_INPUT_ERROR(List({{"test_batch.bin", ""}}, {"test_batch.bin"}), "name the folder");
  EXPECT_INPUT_ERROR(List({{"cifar-10-batches-py/data_batch_1", ""}}), "binary version");
  EXPECT_INPUT_ERROR(List({{"data_batch_1.bin", "short"}}), "not made of CIFAR records");
}

TEST(DiscoveryTest, NeverMixesTheSplits) {
  EXPECT_EQ(Found({{"seg_train/a/1.jpg", ""}, {"seg_test/a/1.jpg", ""}}),
            "1 in 1, seg_test/a/1.jpg");
  EXPECT_EQ(Found({{"shard-0.tar", Shard()}, {"pretrain-val-0.tar", Shard()}}),
            "1 in 3, pretrain-val-0.tar");
  EXPECT_EQ(Found({{"train/train/1.jpg", ""},
                   {"test/1.jpg", ""},
                   {"labels.csv", "1.jpg,1\n"},
                   {"test_labels.csv", "1.jpg,0\n"}}),
            "1 in 2, test/1.jpg");
  EXPECT_EQ(Found({{"x/a/1.jpg", ""}, {"y/train/a/1.jpg", ""}, {"y/val/a/1.jpg", ""}}, {"x", "y"}),
            "1 in 1, ../y/val/a/1.jpg");
}

TEST(DiscoveryTest, TakesNeitherClassNamesForAListNorMasksForImages) {
  EXPECT_EQ(Found({{"a/1.jpg", ""}, {"b/1.jpg", ""}, {"labels.txt", "a\nb\n"}}), "2 in 2");
  const Listing listing = List({{"0.tar", TarMember("1.seg.png", "x") + Shard()}});
  EXPECT_THAT(listing.train.names, ElementsAre("1.jpg"));
  EXPECT_THAT(listing.warnings, testing::Contains(HasSubstr("1.seg.png")));
}

TEST(DiscoveryTest, ListsWithinSplitsAndInMeta) {
  EXPECT_EQ(Found({{"train/1.jpg", ""},
                   {"train/metadata.csv", "file_name,label\n1.jpg,a\n"},
                   {"val/1.jpg", ""},
                   {"val/metadata.jsonl", R"({"file_name": "1.jpg", "label": "a"})"}}),
            "1 in 1, val/1.jpg");
  const Files caffe = {{"train/a/1.jpg", ""},
                       {"train/b/1.jpg", ""},
                       {"val/1.jpg", ""},
                       {"meta/train.txt", "a/1.jpg 1\nb/1.jpg 0\n"},
                       {"meta/val.txt", "1.jpg 0\n"}};
  const Listing listing = List(caffe);
  EXPECT_EQ(listing.val.classes.at(listing.val.labels.at(0)), "b");
  EXPECT_EQ(Found(caffe, {"meta/train.txt"}), "2 in 2");
}

TEST(DiscoveryTest, ShardPatternsMaySpanFolders) {
  const Files files = {{"a/0.tar", Shard()}, {"a/1.tar", Shard()}, {"b/0.tar", Shard()}};
  EXPECT_EQ(Found(files, {"{a,b}/0.tar"}), "2 in 3");
  EXPECT_EQ(Found(files, {"a/{0..1}.tar::" + (TestFolder() / "data/b/0.tar").string()}), "3 in 3");
}

TEST(DiscoveryTest, GifsAreTakenWhereTorchvisionWouldFindNothing) {
  EXPECT_EQ(Found({{"a/1.gif", ""}, {"a/2.gif", ""}, {"b/1.jpg", ""}, {"b/2.gif", ""}}), "3 in 2");
  EXPECT_EQ(Found({{"1.gif", ""}}), "1 in 0");
}

TEST(DiscoveryTest, PretrainingLeavesOutAValidationSetThatCannotBeUsed) {
  const DataRequest optional{.list = {.labels_optional = true}};
  for (const Files& val :
       {Files{{"val/c/1.jpg", ""}}, {{"val.csv", "gone.jpg,a\n"}}, {{"val/0.tar", "damaged"}}}) {
    Files files = {{"train/a/1.jpg", ""}, {"train/b/1.jpg", ""}};
    files.insert(val.begin(), val.end());
    EXPECT_EQ(Found(files, optional), "2 in 2");
    EXPECT_THAT(List(files, optional).warnings, ElementsAre(HasSubstr("left out")));
  }
  EXPECT_EQ(Found({{"train/b/1.jpg", ""}, {"val/a/1.jpg", ""}, {"val/b/1.jpg", ""}}, optional),
            "1 in 1, val/b/1.jpg");
  EXPECT_THAT(List({{"a/1.jpg", ""}, {"b/1.jpg", ""}}, {.list = {.label_column = "dx"}}).warnings,
              ElementsAre(HasSubstr("no effect")));
}

}  // namespace
}  // namespace lockstep
