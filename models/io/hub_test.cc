#include "models/io/hub.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "distributed/base/file_text.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

using testing::FieldsAre;

// //testing/e2e:hub_test downloads from a server on loopback.
TEST(HubTest, ReadsTheClientsVariables) {
  EXPECT_THAT(HubOptions::FromEnvironment({{"HOME", "/nobody"}}),
              FieldsAre("https://huggingface.co", "/nobody/.cache/huggingface/hub", "", false, ""));
  WriteTestFile(TestFolder() / "token", "saved\n");
  EXPECT_THAT(
      HubOptions::FromEnvironment(
          {{"HF_HOME", TestFolder()}, {"HF_ENDPOINT", "http://a/"}, {"HF_HUB_OFFLINE", "yes"}}),
      FieldsAre("http://a", TestFolder() / "hub", "saved", true, ""));
}

TEST(HubTest, OfflineItReadsTheCache) {
  WriteTestFile(TestFolder() / "models--a--b/refs/main", "123");
  WriteTestFile(TestFolder() / "models--a--b/snapshots/123/config.json", "{}");
  ModelFiles files("a/b",
                   {.cache = TestFolder(), .offline = true, .advice = "use --download_only"});
  EXPECT_EQ(FileText(files.Find("config.json").value()), "{}");
  EXPECT_EQ(files.Find("vocab.txt"), std::nullopt);
  EXPECT_INPUT_ERROR(files.Lacks("vocab.txt"), "--download_only");
  EXPECT_INPUT_ERROR(files.Find("../x"), "a file named '../x'");
  EXPECT_INPUT_ERROR(ModelFiles("./gone", {}), "neither a folder nor a name");
}

TEST(ChecksumTest, KnowsBothKindsOfName) {
  const auto file = TestFolder() / "blob";
  for (const char* name : {"f2ba8f84ab5c1bce84a7b441cb1959cfc7093b7f",
                           "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}) {
    WriteTestFile(file, "abc");
    EXPECT_TRUE(MatchesBlobName(file, name));
    WriteTestFile(file, "abd");
    EXPECT_FALSE(MatchesBlobName(file, name));
  }
}

}  // namespace
}  // namespace lockstep
