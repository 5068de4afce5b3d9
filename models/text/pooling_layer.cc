#include "models/text/pooling_layer.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "models/io/value.h"
#include "models/text/families/families.h"
#include "models/text/model_folder.h"
#include "models/text/parts/text_config.h"
#include "models/weights/state_dict.h"

namespace lockstep {
namespace {

constexpr double kWeightOfMean = 64;  // The token's own state has a weight of 1.

// Returns the config with one more layer, and the path of that layer.
std::pair<Value, std::string> Deepened(Value config) {
  const TextConfig before = ReadTextConfig(config);
  config.Set(before.depth_key, std::ssize(before.encoder.layers) + 1);
  return {config, ReadTextConfig(config).encoder.layers.back()};
}

// `name` is that of a tensor within the layer.
at::Tensor InitialValue(const TextConfig& config, std::string_view name, at::IntArrayRef sizes) {
  if (name == config.attention.value + ".weight") return at::eye(config.hidden_size);
  if (name == config.attention.output + ".weight")
    return kWeightOfMean * at::eye(config.hidden_size);
  const bool is_gain_of_norm =
      sizes.size() == 1 && (name.ends_with(".weight") || name.ends_with(".gamma"));
  return is_gain_of_norm ? at::ones(sizes) : at::zeros(sizes);
}

}  // namespace

void AddPoolingLayer(ModelFolder& model) {
  const TextConfig config = ReadTextConfig(model.config);
  const auto [deepened, path] = Deepened(model.config);
  Value::Dict added = {{config.pooler + ".weight", Store(at::eye(config.hidden_size))},
                       {config.pooler + ".bias", Store(at::zeros(config.hidden_size))}};
  for (const auto& [key, tensor] : model.tensors) {
    std::string_view name = absl::StripPrefix(key.AsString(), config.prefix);
    if (!absl::ConsumePrefix(&name, config.encoder.layers.back())) continue;
    added.emplace_back(absl::StrCat(path, name),
                       Store(InitialValue(config, name, tensor.AsTensor().sizes())));
  }

  model.config = deepened;
  std::ranges::move(added, std::back_inserter(model.tensors));  // The last of a name is loaded.
}

void CountPoolingLayer(const Value::Dict& tensors, Value& config) {
  const TextConfig before = ReadTextConfig(config);
  if (!TakesPoolingLayer(before)) return;
  const auto [deepened, path] = Deepened(config);
  if (!WithoutPrefix(tensors, before.prefix + path).empty()) config = deepened;
}

}  // namespace lockstep
