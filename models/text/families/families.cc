#include "models/text/families/families.h"

#include "absl/strings/str_join.h"
#include "distributed/base/input_error.h"

namespace lockstep {

constexpr std::pair<std::string_view, ConfigReader*> kFamilies[] = {
    {"bert", ReadBertConfig},
    {"roberta", ReadRobertaConfig},
    {"xlm-roberta", ReadXlmRobertaConfig},
    {"camembert", ReadCamembertConfig},
    {"mpnet", ReadMpnetConfig},
    {"electra", ReadElectraConfig},
    {"distilbert", ReadDistilBertConfig},
    {"albert", ReadAlbertConfig},
    {"bart", ReadBartConfig},
    {"xlnet", ReadXlnetConfig},
    {"deberta-v2", ReadDebertaConfig},
    {"modernbert", ReadModernBertConfig},
    {kBagOfWords, ReadBagOfWordsConfig},
    {kResidualLstm, ReadResidualLstmConfig},
};

TextConfig ReadTextConfig(const Value& json) {
  const std::string& type = json.At("model_type").AsString();
  std::vector<std::string_view> known;
  for (const auto& [name, read] : kFamilies) {
    known.push_back(name);
    if (name != type) continue;
    TextConfig config = read(json);
    config.model_type = type;
    config.vocab_size = ReadSize(json, "vocab_size");
    config.initializer_range = json.Or("initializer_range", json.Or("init_std", 0.02)).AsNumber();
    if (config.hidden_size % config.encoder.heads != 0 ||
        config.hidden_size % config.decoder.heads != 0)
      throw InputError("its number of attention heads does not divide its hidden size");
    return config;
  }
  throw InputError("its model_type ", type, " is none of ", absl::StrJoin(known, ", "),
                   "; use a model of one of those");
}

}  // namespace lockstep
