#include "models/text/text_network.h"

#include <torch/types.h>

#include <algorithm>
#include <map>
#include <numbers>
#include <optional>
#include <regex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/io/value.h"
#include "models/ops/trials/transformer_trials.h"
#include "models/text/parts/packed_batch.h"
#include "models/text/parts/pooling.h"
#include "models/text/parts/text_config.h"
#include "models/weights/state_dict.h"

namespace lockstep {
namespace {

std::string ModuleOf(const std::string& name) { return name.substr(0, name.rfind('.')); }

// These are the heads of pre-training and of other tasks, constants, and tables that a setting
// turns off.
bool HasNoEffect(const std::string& name) {
  static const std::regex kUnused(
      R"(^(cls|lm_head|lm_loss|vocab_\w+|\w*predictions|sop_classifier|qa_outputs|head|decoder\.(weight|bias)$|final_logits_bias|pooler|pre_classifier|classifier|classification_head|sequence_summary|logits_proj|mlp_\d|sm)\b|_ids$|\.version$|embeddings\.position_embeddings\.weight$)");
  return std::regex_search(name.substr(0, 1000), kUnused);
}

}  // namespace

TextNetwork::TextNetwork(TextConfig config, bool recompute)
    : config_(std::move(config)),
      recompute_(recompute),
      encoder_(config_.make_encoder(*this, config_)) {}

void TextNetwork::InitializeTensor(const std::string& name, const at::Tensor& tensor) const {
  if (config_.is_baseline()) {  // These are PyTorch's default initializers.
    const double bound =
        1 / std::sqrt(name.starts_with("lstm")
                          ? config_.lstm_size
                          : named_parameters()[ModuleOf(name) + ".weight"].size(1));
    tensor.detach().uniform_(-bound, bound);
  } else if (config_.classifier_cutoff && name == config_.classifier + ".weight") {
    const double mass = std::erf(*config_.classifier_cutoff / std::numbers::sqrt2);
    tensor.detach().uniform_(-mass, mass).erfinv_().mul_(std::sqrt(2.0 / config_.hidden_size));
  } else if (tensor.dim() > 1) {
    tensor.detach().normal_(0, config_.initializer_range);
  } else if (name.ends_with(".bias")) {
    tensor.detach().zero_();
  }
}

void TextNetwork::Initialize() {
  for (const auto& item : named_parameters()) InitializeTensor(item.key(), item.value());
}

void TextNetwork::LoadPretrained(const Value::Dict& tensors, const std::vector<int64_t>& classes) {
  const auto key = [&](std::string_view name) {
    return absl::StrReplaceAll(
        absl::StripPrefix(name, config_.prefix),
        {{"LayerNorm.gamma", "LayerNorm.weight"}, {"LayerNorm.beta", "LayerNorm.bias"}});
  };
  std::map<std::string, const Value*> given;
  for (const auto& [name, value] : tensors) given[key(name.AsString())] = &value;
  for (const auto& [second, first] : config_.aliases) {
    if (const auto found = given.find(key(second + ".weight")); found != given.end())
      given.try_emplace(key(first + ".weight"), found->second);
  }
  // A new baseline takes only the word embeddings of another model.
  const bool only_words = config_.is_baseline() && given.size() == 1;

  for (const auto& item : named_parameters()) {
    const std::string& name = item.key();
    const std::string layer = ModuleOf(name);
    const auto found = given.find(key(name));
    const bool fresh = layer == config_.classifier ||
                       (found == given.end() &&
                        (layer == config_.pooler || layer == config_.pooler_norm || only_words));
    if (fresh && classes.empty()) {
      InitializeTensor(name, item.value());
    } else if (found == given.end()) {
      throw InputError("it lacks the tensor ", name);
    } else {
      RestoreInto(item.value(), *found->second, name);
      const at::Tensor rows = item.value().detach();
      if (layer == config_.classifier)
        rows.copy_(rows.index_select(0, at::tensor(classes).to(rows.device())));
    }
  }

  for (const auto& item : named_parameters()) given.erase(key(item.key()));
  std::erase_if(given, [&](const decltype(given)::value_type& entry) {
    return HasNoEffect(entry.first) || std::ranges::any_of(config_.aliases, [&](const auto& alias) {
             return entry.first.starts_with(key(alias.first));
           });
  });
  if (given.empty()) return;
  LogJobWarning(absl::StrCat("the weights have tensors that the model's config leaves unused, ",
                             given.size(), " in all: the first is ", given.begin()->first));
}

std::vector<at::Tensor> TextNetwork::ParametersInOrderOfUse() const {
  std::vector<at::Tensor> sorted = parameters();
  encoder_->SortByUse(sorted);
  return sorted;
}

at::Tensor TextNetwork::Pooled(const PackedBatch& batch,
                               const std::vector<Pooling>& poolings) const {
  const at::Tensor wanted =
      poolings == std::vector{config_.pooling} ? PooledTokens(batch, poolings[0]) : at::Tensor();
  at::Tensor states = encoder_->States(batch, {is_training(), recompute_, fuses_}, wanted);
  if (wanted.defined()) return states;
  std::vector<at::Tensor> parts;
  for (const Pooling pooling : poolings) parts.push_back(Pool(states, batch, pooling));
  return at::cat(parts, 1);
}

std::optional<BlockCalls> BlockCallsOf(const TextConfig& config, int64_t sequences) {
  if (config.is_baseline()) return std::nullopt;
  return BlockCalls{
      {.sequences = sequences,
       .length = kTypicalLength,
       .columns = config.hidden_size,
       .post_norm = true,
       .dropout = config.output_dropout.value_or(0)},
      {sequences * kTypicalLength, config.encoder.intermediate_size, config.activation}};
}

}  // namespace lockstep
