#include "models/repository/repository.h"

#include <gtest/gtest.h>

#include "testing/support/errors.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

TEST(RepositoryTest, ARunStandsForItsBestModelAndElseItsLast) {
  const std::filesystem::path run = TestFolder() / "run";
  WriteTestFile(run / "config.json", R"({"trainer": "finetune"})");
  EXPECT_INPUT_ERROR(ModelOfRun(run), "has saved no model yet");
  WriteTestFile(run / "checkpoint.pth.tar", "");
  EXPECT_EQ(FoundModel(run, {}).Weights(), std::vector{run / "checkpoint.pth.tar"});

  WriteTestFile(run / "config.json", R"({"trainer": "nli"})");
  for (const char* model : {"final", "best"}) {
    WriteTestFile(run / model / "config.json",
                  R"({"vocab_size": 9, "id2label": {"1": 7, "0": "a"}})");
    const FoundModel found(run, {});
    EXPECT_EQ(found.name, run / model);
    EXPECT_TRUE(found.is_text());
    EXPECT_EQ(LabelNamesIn(found.config), (std::vector<std::string>{"a", "7"}));
  }
}

TEST(RepositoryTest, ListsEachShardOnce) {
  WriteTestFile(TestFolder() / "config.json", "{}");
  WriteTestFile(TestFolder() / "model.safetensors.index.json",
                R"({"weight_map": {"a": "one", "b": "two", "c": "one"}})");
  WriteTestFile(TestFolder() / "one", "");
  EXPECT_INPUT_ERROR(FoundModel(TestFolder(), {}).Weights(), "has no two");
  WriteTestFile(TestFolder() / "two", "");
  EXPECT_EQ(FoundModel(TestFolder(), {}).Weights().size(), 2);
}

}  // namespace
}  // namespace lockstep
