#include "models/text/parts/text_config.h"

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"

namespace lockstep {

int64_t ReadSize(const Value& json, const char* key, const Value& otherwise, int64_t most) {
  const int64_t size = (otherwise.IsNone() ? json.At(key) : json.Or(key, otherwise)).AsInt();
  if (size < 1 || size > most) throw InputError("its ", key, " is ", size);
  return size;
}

int64_t ReadDepth(const Value& json, const char* key, const Value& otherwise) {
  return ReadSize(json, key, otherwise, 1000);
}

Activation ActivationNamed(const std::string& name) {
  if (name == "gelu" || name == "gelu_python") return Activation::kGelu;
  if (name == "gelu_new" || name == "gelu_pytorch_tanh") return Activation::kTanhGelu;
  if (name == "relu") return Activation::kRelu;
  if (name == "silu" || name == "swish") return Activation::kSilu;
  if (name == "tanh") return Activation::kTanh;
  throw InputError("its activation ", name, " is not supported");
}

void RequireText(const Value& json, const char* key, const char* only) {
  if (const std::string given = json.Or(key, only).AsString(); given != only)
    throw InputError("its ", key, " ", given, " is not supported");
}

void RequireSwitch(const Value& json, const char* key, bool only) {
  if (json.Or(key, only).AsBool() != only)
    throw InputError("its ", key, " is ", only ? "false" : "true", ", which is not supported");
}

std::vector<std::string> LayerPaths(std::string_view path, int64_t count) {
  std::vector<std::string> paths;
  for (int64_t i = 0; i < count; ++i) paths.push_back(absl::StrCat(path, i, "."));
  return paths;
}

void TextConfig::SetDropout(double probability) {
  for (std::optional<double>* place :
       {&attention_output_dropout, &activation_dropout, &output_dropout, &before_pooler_dropout}) {
    if (place->has_value()) *place = probability;
  }
  embedding_dropout = attention_dropout = after_pooler_dropout = probability;
}

}  // namespace lockstep
