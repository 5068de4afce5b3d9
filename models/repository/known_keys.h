#ifndef LOCKSTEP_MODELS_REPOSITORY_KNOWN_KEYS_H_
#define LOCKSTEP_MODELS_REPOSITORY_KNOWN_KEYS_H_
#include <string>

#include "models/io/value.h"

namespace lockstep {

inline constexpr char kMergeAdvice[] =
    "; in Python, save the model that PEFT's merge_and_unload() returns";

enum class SettingsFile {
  kConfig,
  kTimmConfig,
  kTokenizerConfig,
  kPreprocessorConfig,
  kAdapterConfig,
  kSentenceConfig
};

// Accounts for each key of a model's settings: it is used, or known to have no effect. Throws an
// InputError for one that asks for something that is not supported, and warns of unknown ones.
void AccountForKeys(SettingsFile kind, const Value& settings, const std::string& model);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_REPOSITORY_KNOWN_KEYS_H_
