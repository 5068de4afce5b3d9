#include "tools/checks/text_models.h"

#include <torch/types.h>
#include <torch/utils.h>

#include "models/io/atomic_file.h"
#include "models/io/json.h"
#include "models/text/families/families.h"
#include "models/text/text_classifier.h"
#include "models/weights/state_dict.h"
#include "trainers/text/nli_demo.h"

namespace lockstep {
namespace {

// Each family reads its own keys of these. The demo's tokenizer ends a pair with token 3.
constexpr char kSizes[] = R"({
    "d_model": 64, "encoder_layers": 2, "encoder_attention_heads": 4, "encoder_ffn_dim": 96,
    "decoder_layers": 2, "decoder_attention_heads": 4, "decoder_ffn_dim": 96, "init_std": 0.1,
    "pad_token_id": 0, "eos_token_id": 3, "decoder_start_token_id": 3,
    "hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 96,
    "initializer_range": 0.1, "local_attention": 6, "classifier_pooling": "mean",
    "relative_attention": true, "pos_att_type": "p2c|c2p", "position_buckets": 8, "share_att_key": true,
    "n_layer": 2, "n_head": 4, "d_inner": 96,
    "embedding_size": 16, "lstm_size": 16, "mlp_size": 32})";

}  // namespace

std::vector<std::string> WriteTextModel(const std::string& type,
                                        const std::filesystem::path& folder) {
  const std::vector<std::string> labels = {"entailment", "neutral", "contradiction"};
  ModelFolder model = DemoModel();
  const Value vocabulary = model.config.At("vocab_size");
  model.config = ParseJson(kSizes).value();
  model.config.Set("model_type", type);
  model.config.Set("vocab_size", vocabulary);
  torch::manual_seed(0);
  TextClassifier classifier(ReadTextConfig(model.config), std::ssize(labels));
  classifier.Initialize();
  model.Save(folder / type, StateDict(classifier), labels);

  std::string rows;
  for (const Pair& row : DemoPairs("rows", 256).rows) {
    absl::StrAppend(&rows,
                    ToJson(Value::Dict{{"premise", std::string(row.premise())},
                                       {"hypothesis", std::string(row.hypothesis())},
                                       {"label", labels.at(static_cast<size_t>(row.label))}}),
                    "\n");
  }
  const std::filesystem::path data = folder / type / "rows.jsonl";
  WriteAtomically(data, rows);
  return {"--model=" + (folder / type).string(), "--train_data=rows:" + data.string(),
          "--learning_rate=1e-3"};
}

}  // namespace lockstep
