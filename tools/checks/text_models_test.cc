#include "tools/checks/text_models.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "distributed/base/file_text.h"
#include "models/io/json.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

TEST(TextModelsTest, EachTypeGetsAModelFolderAndRowsThatItsFlagsName) {
  for (const std::string type : {"bart", "xlnet", "deberta-v2", "modernbert", "lstm-resencoder"}) {
    const std::filesystem::path folder = TestFolder() / type;
    EXPECT_THAT(WriteTextModel(type, TestFolder()),
                testing::IsSupersetOf({"--model=" + folder.string(),
                                       "--train_data=rows:" + (folder / "rows.jsonl").string()}));
    EXPECT_EQ(ParseJson(FileText(folder / "config.json"))->At("model_type").AsString(), type);
    EXPECT_TRUE(std::filesystem::exists(folder / "model.safetensors"));
    EXPECT_THAT(FileText(folder / "rows.jsonl"), testing::Contains('\n').Times(256));
  }
}

}  // namespace
}  // namespace lockstep
