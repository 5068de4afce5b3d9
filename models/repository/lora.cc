#include "models/repository/lora.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "distributed/base/input_error.h"
#include "models/io/json.h"
#include "models/repository/known_keys.h"
#include "models/weights/state_dict.h"
#include "models/weights/unwrap.h"

namespace lockstep {
namespace {

std::string_view WithoutTrunk(std::string_view name) { return name.substr(name.find('.') + 1); }

// The adapter names a tensor as the model in memory does. The base model's file may lack the
// trunk's prefix, such as "bert.", and for a ViT has the names from before version 5 of
// transformers.
Value::Dict::iterator FindTensor(Value::Dict& tensors, const std::string& name) {
  const std::string older =
      absl::StrReplaceAll(name, {{"layers.", "encoder.layer."},
                                 {"attention.q_proj", "attention.attention.query"},
                                 {"attention.k_proj", "attention.attention.key"},
                                 {"attention.v_proj", "attention.attention.value"},
                                 {"attention.o_proj", "attention.output.dense"},
                                 {"mlp.fc1", "intermediate.dense"},
                                 {"mlp.fc2", "output.dense"}});
  for (const std::string& wanted : {name, older}) {
    const auto found = std::ranges::find_if(tensors, [&](const auto& entry) {
      const std::string& own = entry.first.AsString();
      return own == wanted ||
             (absl::StrContains(WithoutTrunk(wanted), '.') && own == WithoutTrunk(wanted)) ||
             WithoutTrunk(own) == wanted;
    });
    if (found != tensors.end()) return found;
  }
  return tensors.end();
}

}  // namespace

LoraAdapter::LoraAdapter(const std::string& name, Value adapter_config,
                         std::filesystem::path weights_file)
    : config(std::move(adapter_config)), weights(std::move(weights_file)) {
  const auto refuse = [&](const char* key) {
    throw InputError("cannot use the adapter ", name, ": its ", key, " is ",
                     ToJson(config.Or(key, {})), ", which is not supported", kMergeAdvice);
  };
  if (TextOf(config.Or("peft_type", {})) != "LORA") refuse("peft_type");
  // The other ways to start an adapter also change its base model.
  const std::string start = TextOf(config.Or("init_lora_weights", true));
  if (std::ranges::count(std::array{"true", "false", "gaussian", "eva", "orthogonal"}, start) == 0)
    refuse("init_lora_weights");
  if (TextOf(config.Or("revision", "main")) != "main") refuse("revision");
  AccountForKeys(SettingsFile::kAdapterConfig, config, name);
}

std::string LoraAdapter::BaseModel() const {
  return TextOf(config.Or("base_model_name_or_path", {}));
}

std::string LoraAdapter::ModelClass() const {
  const std::string task = TextOf(config.Or("task_type", {}));
  if (task == "SEQ_CLS") return "PeftModelForSequenceClassification";
  if (task == "TOKEN_CLS") return "PeftModelForTokenClassification";
  if (task == "QUESTION_ANS") return "PeftModelForQuestionAnswering";
  return TextOf(config.Or("auto_mapping", {}).Or("base_model_class", {}));
}

Value::Dict LoraAdapter::MergedInto(Value::Dict tensors) const {
  return WeightsFile(weights).Use([&](const Value& adapter) {
    for (const auto& [key, value] : adapter.AsDict()) {
      std::string_view layer = absl::StripPrefix(key.AsString(), "base_model.model.");
      if (layer.ends_with(".lora_B.weight")) continue;
      if (!absl::ConsumeSuffix(&layer, ".lora_A.weight")) {
        if (absl::StrContains(layer, "lora_"))
          throw InputError("its tensor ", layer, " is not supported", kMergeAdvice);
        // This is a bias or a whole module, such as the classifier, that was trained beside it.
        const std::string name = absl::StrReplaceAll(layer, {{".base_layer", ""}});
        if (const auto old = FindTensor(tensors, name); old != tensors.end()) {
          old->second = value;
        } else {
          tensors.emplace_back(name, value);
        }
        continue;
      }

      const auto base = FindTensor(tensors, absl::StrCat(layer, ".weight"));
      const at::Tensor down = Restore(value.AsTensor()).to(at::kFloat);
      const at::Tensor up =
          Restore(adapter.At(absl::StrReplaceAll(key.AsString(), {{".lora_A.", ".lora_B."}}))
                      .AsTensor())
              .to(at::kFloat);
      const at::Tensor weight =
          base == tensors.end() ? at::Tensor() : Restore(base->second.AsTensor()).to(at::kFloat);
      if (!weight.defined() || weight.dim() < 2 || down.dim() < 2 || up.dim() < 2 ||
          up.numel() != weight.size(0) * down.size(0) ||
          down.sizes().slice(1) != weight.sizes().slice(1))
        throw InputError("its base model has no layer ", layer,
                         " of that shape; check base_model_name_or_path");

      const auto rank = static_cast<double>(down.size(0));
      const double scale = config.Or("lora_alpha", 8).AsNumber() /
                           (config.Or("use_rslora", false).AsBool() ? std::sqrt(rank) : rank);
      base->second = Store(
          weight + scale * up.reshape({weight.size(0), -1}).mm(down.flatten(1)).view_as(weight));
    }
    return std::move(tensors);
  });
}

WeightsFile OpenWeights(const std::vector<std::filesystem::path>& shards,
                        const std::optional<LoraAdapter>& adapter) {
  WeightsFile file = WeightsFile::Joined(shards);
  if (adapter)
    file.set_content(adapter->MergedInto(
        file.Use([](const Value& content) { return Unwrapped(content.AsDict()); })));
  return file;
}

}  // namespace lockstep
