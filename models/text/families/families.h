#ifndef LOCKSTEP_MODELS_TEXT_FAMILIES_FAMILIES_H_
#define LOCKSTEP_MODELS_TEXT_FAMILIES_FAMILIES_H_

#include "models/io/value.h"
#include "models/text/parts/text_config.h"

namespace lockstep {

// Reads a model's config.json with the reader of its model_type. Throws an InputError that names a
// family or a setting that is not supported.
TextConfig ReadTextConfig(const Value& json);

// Each family's file defines its reader, and the table in families.cc lists it.
using ConfigReader = TextConfig(const Value& json);
ConfigReader ReadBertConfig, ReadRobertaConfig, ReadXlmRobertaConfig, ReadCamembertConfig,
    ReadMpnetConfig, ReadElectraConfig, ReadDistilBertConfig, ReadAlbertConfig, ReadBartConfig,
    ReadXlnetConfig, ReadDebertaConfig, ReadModernBertConfig, ReadBagOfWordsConfig,
    ReadResidualLstmConfig;

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_FAMILIES_FAMILIES_H_
