#ifndef LOCKSTEP_MODELS_REPOSITORY_LORA_H_
#define LOCKSTEP_MODELS_REPOSITORY_LORA_H_
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "models/io/value.h"
#include "models/weights/weights_file.h"

namespace lockstep {

inline constexpr char kAdapterConfig[] = "adapter_config.json";

// A LoRA adapter that PEFT saved.
struct LoraAdapter {
  // Throws InputError if it is of another kind, or needs more than its base model's own weights.
  LoraAdapter(const std::string& name, Value adapter_config, std::filesystem::path weights_file);

  // Returns the base model's tensors as PEFT's merge_and_unload() would. Throws InputError.
  Value::Dict MergedInto(Value::Dict tensors) const;

  // Returns the name of the model class that it was trained in, as far as that is known, or "".
  std::string ModelClass() const;

  std::string BaseModel() const;

  Value config;
  std::filesystem::path weights;
};

// Opens a model's weights, whole or in shards, and merges the adapter into them. Throws InputError.
WeightsFile OpenWeights(const std::vector<std::filesystem::path>& shards,
                        const std::optional<LoraAdapter>& adapter);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_REPOSITORY_LORA_H_
