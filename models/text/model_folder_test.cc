#include "models/text/model_folder.h"

#include <gtest/gtest.h>

#include "testing/support/errors.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

constexpr char kConfig[] = R"({"model_type": "bert", "vocab_size": 4, "hidden_size": 8,
    "intermediate_size": 4, "num_hidden_layers": 1, "num_attention_heads": 2,
    "id2label": {"1": "no", "0": "yes"}})";

ModelFolder Open(bool with_weights) {
  return ModelFolder::Open({TestFolder(), {.offline = true}}, with_weights);
}

void WriteModel() {
  WriteTestFile(TestFolder() / "config.json", kConfig);
  WriteTestFile(TestFolder() / "vocab.txt", "[UNK]\n[CLS]\n[SEP]\na\n");
}

TEST(ModelFolderTest, NamesTheFirstPartThatIsMissing) {
  EXPECT_INPUT_ERROR(Open(true), "config.json");
  WriteTestFile(TestFolder() / "config.json", kConfig);
  EXPECT_INPUT_ERROR(Open(true), "tokenizer.json, vocab.txt");
  WriteModel();
  EXPECT_INPUT_ERROR(Open(true), "model.safetensors or pytorch_model.bin");
  WriteTestFile(TestFolder() / "model.safetensors.index.json", R"({"weight_map": {"a": "part1"}})");
  EXPECT_INPUT_ERROR(Open(true), "part1");
}

TEST(ModelFolderTest, ReadsTheLabelsByClassAndAnOlderVocabulary) {
  WriteModel();
  const ModelFolder model = Open(false);
  EXPECT_EQ(model.LabelNames(), (std::vector<std::string>{"yes", "no"}));
  EXPECT_EQ(model.tokenizer.At("model").At("vocab").At("a").AsInt(), 3);
}

TEST(ModelFolderTest, ABaselineKeepsOnlyTheWordEmbeddings) {
  WriteModel();
  ModelFolder model = Open(false);
  model.tensors = {{"bert.pooler.dense.weight", 1}, {"bert.embeddings.word_embeddings.weight", 2}};
  model.TurnIntoBaseline("bag-of-words");
  EXPECT_EQ(model.config.At("embedding_size").AsInt(), 8);
  ASSERT_EQ(model.tensors.size(), 1U);
  EXPECT_EQ(model.tensors[0].second.AsInt(), 2);
}

}  // namespace
}  // namespace lockstep
