#include "models/vision/resnet_names.h"

#include <functional>
#include <optional>
#include <regex>

#include "absl/strings/str_cat.h"
#include "models/weights/unwrap.h"

namespace lockstep {
namespace {

// `rename` gets each name under `prefix` without it, and returns the new one, if there is one.
void RenameUnder(Value::Dict& state, const std::string& prefix,
                 const std::function<std::optional<std::string>(const std::string&)>& rename) {
  for (auto& [key, value] : state) {
    if (!key.AsString().starts_with(prefix)) continue;
    if (const auto name = rename(key.AsString().substr(prefix.size()))) key = prefix + *name;
  }
}

// The children are conv1, bn1, the ReLU, the pooling, and then the stages.
std::optional<std::string> FromSequential(const std::string& name) {
  if (name.size() < 2 || name[1] != '.') return std::nullopt;
  if (name[0] == '0') return "conv1" + name.substr(1);
  if (name[0] == '1') return "bn1" + name.substr(1);
  if (name[0] < '4' || name[0] > '7') return std::nullopt;
  return absl::StrCat("layer", name[0] - '3', name.substr(1));
}

std::optional<std::string> FromTransformers(const std::string& name) {
  static const std::regex kUnit(
      R"((?:embedder\.embedder|encoder\.stages\.(\d)\.layers\.(\d{1,3})\.(?:shortcut|layer\.(\d)))\.(convolution|normalization)(\.\w{1,30}))");
  std::smatch match;
  if (!std::regex_match(name, match, kUnit)) return std::nullopt;
  const bool convolution = match[4] == "convolution";
  const std::string block =
      match[1].matched ? absl::StrCat("layer", std::stoi(match[1]) + 1, ".", match.str(2), ".")
                       : "";
  if (match[1].matched && !match[3].matched)
    return absl::StrCat(block, "downsample.", convolution ? 0 : 1, match.str(5));
  return absl::StrCat(block, convolution ? "conv" : "bn",
                      match[3].matched ? std::stoi(match[3]) + 1 : 1, match.str(5));
}

}  // namespace

void RenameResNetTensors(Value::Dict& state) {
  for (const std::string& prefix : PrefixesOf(state, "4.0.conv1.weight")) {
    if (!PrefixesOf(WithoutPrefix(state, prefix), "0.weight").empty())
      RenameUnder(state, prefix, FromSequential);
  }
  for (const std::string& prefix : PrefixesOf(state, "embedder.embedder.convolution.weight")) {
    RenameUnder(state, prefix, FromTransformers);
    AdoptClassifier(state, prefix, "resnet.", "classifier.1.", "fc.");
  }
}

std::string TransformersResNetName(const std::string& name) {
  static const std::regex kUnit(R"((?:layer(\d)\.(\d+)\.)?(conv|bn|downsample\.)(\d)(\.\w+))");
  std::smatch match;
  if (!std::regex_match(name, match, kUnit))
    throw std::logic_error("a ResNet has no tensor " + name);
  const bool shortcut = match[3] == "downsample.";
  const char* const kind =
      (shortcut ? match[4] == "0" : match[3] == "conv") ? "convolution" : "normalization";
  if (!match[1].matched) return absl::StrCat("embedder.embedder.", kind, match.str(5));
  return absl::StrCat("encoder.stages.", std::stoi(match[1]) - 1, ".layers.", match.str(2), ".",
                      shortcut ? "shortcut" : absl::StrCat("layer.", std::stoi(match[4]) - 1), ".",
                      kind, match.str(5));
}

}  // namespace lockstep
