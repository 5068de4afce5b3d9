#include "models/vision/vit_names.h"

#include <torch/types.h>

#include <regex>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "distributed/base/input_error.h"
#include "models/weights/state_dict.h"
#include "models/weights/unwrap.h"

namespace lockstep {
namespace {

NameParts TransformersNames(bool dinov2, bool swiglu) {
  NameParts names = {{"embeddings.cls_token", "cls_token"},
                     {"embeddings.distillation_token", "dist_token"},
                     {"embeddings.register_tokens", "reg_token"},
                     {"embeddings.position_embeddings", "pos_embed"},
                     {"embeddings.patch_embeddings.projection", "patch_embed.proj"},
                     {"encoder.layer.", "blocks."},
                     {".attention.output.dense", ".attn.proj"},
                     {".attention.attention.query", ".attn.q"},
                     {".attention.attention.key", ".attn.k"},
                     {".attention.attention.value", ".attn.v"},
                     {".layer_scale1.lambda1", ".ls1.gamma"},
                     {".layer_scale2.lambda1", ".ls2.gamma"},
                     {"layernorm.", "norm."}};
  if (swiglu)
    names.insert(names.end(), {{".mlp.weights_in", ".mlp.fc1"}, {".mlp.weights_out", ".mlp.fc2"}});
  if (!dinov2) {
    names.insert(names.end(), {{".layernorm_before", ".norm1"},
                               {".layernorm_after", ".norm2"},
                               {".intermediate.dense", ".mlp.fc1"},
                               {".output.dense", ".mlp.fc2"}});
  }
  return names;
}

NameParts TorchvisionNames() {
  return {{"conv_proj", "patch_embed.proj"},
          {"class_token", "cls_token"},
          {"encoder.pos_embedding", "pos_embed"},
          {"encoder.layers.encoder_layer_", "blocks."},
          {".ln_1.", ".norm1."},
          {".ln_2.", ".norm2."},
          {".self_attention.in_proj_", ".attn.qkv."},
          {".self_attention.out_proj", ".attn.proj"},
          {".mlp.0.", ".mlp.fc1."},
          {".mlp.linear_1.", ".mlp.fc1."},
          {".mlp.3.", ".mlp.fc2."},
          {".mlp.linear_2.", ".mlp.fc2."},
          {"encoder.ln.", "norm."},
          {"heads.", "head."}};
}

// DINOv2's training code puts its blocks in chunks, as in blocks.1.3.norm1, and numbers them
// throughout.
void DropChunks(Value::Dict& state, const std::string& prefix) {
  static const std::regex kChunk(R"(^blocks\.\d{1,3}\.(?=\d))");
  for (auto& [key, value] : state) {
    if (key.AsString().starts_with(prefix + "blocks."))
      key = prefix + std::regex_replace(key.AsString().substr(prefix.size()), kChunk, "blocks.");
  }
}

}  // namespace

void JoinProjections(Value::Dict& state) {
  const Value all = state;
  for (auto& [key, value] : state) {
    if (!absl::StrContains(key.AsString(), ".attn.q.")) continue;
    std::vector<at::Tensor> parts;
    for (const char* part : {".attn.q.", ".attn.k.", ".attn.v."}) {
      parts.push_back(
          Restore(all.At(absl::StrReplaceAll(key.AsString(), {{".attn.q.", part}})).AsTensor()));
      if (parts.back().dim() == 0 || parts.back().sizes() != parts[0].sizes())
        throw InputError("its queries, keys and values differ in shape");
    }
    key = absl::StrReplaceAll(key.AsString(), {{".attn.q.", ".attn.qkv."}});
    value = Store(at::cat(parts));
  }
  std::erase_if(state, [](const auto& entry) {
    return absl::StrContains(entry.first.AsString(), ".attn.k.") ||
           absl::StrContains(entry.first.AsString(), ".attn.v.");
  });
}

void RenameVitTensors(Value::Dict& state) {
  for (const std::string& prefix : PrefixesOf(state, "encoder.pos_embedding"))
    RenameUnder(state, prefix, TorchvisionNames());
  for (const std::string& prefix : PrefixesOf(state, "patch_embed.proj.weight")) {
    DropChunks(state, prefix);
    RenameUnder(state, prefix,
                {{"register_tokens", "reg_token"},
                 {".mlp.w12.", ".mlp.fc1."},
                 {".mlp.w3.", ".mlp.fc2."},
                 {".gamma_1", ".ls1.gamma"},
                 {".gamma_2", ".ls2.gamma"}});
  }
  const std::vector<std::string> prefixes =
      PrefixesOf(state, "embeddings.patch_embeddings.projection.weight");
  for (const std::string& prefix : prefixes) {
    NameParts names = TransformersNames(/*dinov2=*/false, /*swiglu=*/true);
    // Since version 5, transformers' modules have these names, though it saves the old ones.
    names.insert(names.end(), {{"layers.", "blocks."},
                               {".attention.q_proj", ".attn.q"},
                               {".attention.k_proj", ".attn.k"},
                               {".attention.v_proj", ".attn.v"},
                               {".attention.o_proj", ".attn.proj"}});
    RenameUnder(state, prefix, names);
    for (const char* trunk : {"vit.", "deit.", "dinov2.", "dinov2_with_registers."})
      AdoptClassifier(state, prefix, trunk, "classifier.", "head.");
    AdoptClassifier(state, prefix, "deit.", "cls_classifier.", "head.");
    AdoptClassifier(state, prefix, "deit.", "distillation_classifier.", "head_dist.");
  }
  if (!prefixes.empty()) JoinProjections(state);
}

Value::Dict TransformersVitTensors(const Value::Dict& tensors, bool dinov2, bool swiglu) {
  NameParts names = TransformersNames(dinov2, swiglu);
  for (auto& [theirs, ours] : names) std::swap(theirs, ours);
  Value::Dict renamed;
  for (const auto& [key, value] : tensors) {
    if (!absl::StrContains(key.AsString(), ".attn.qkv.")) {
      renamed.emplace_back(absl::StrReplaceAll(key.AsString(), names), value);
      continue;
    }
    const std::vector<at::Tensor> parts = Restore(value.AsTensor()).chunk(3);
    for (size_t i = 0; const char* part : {".attn.q.", ".attn.k.", ".attn.v."}) {
      renamed.emplace_back(
          absl::StrReplaceAll(absl::StrReplaceAll(key.AsString(), {{".attn.qkv.", part}}), names),
          Store(parts[i++]));
    }
  }
  return renamed;
}

}  // namespace lockstep
