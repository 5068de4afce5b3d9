// DeBERTa-v2 and v3: BERT's layers, whose attention also scores each token against the embedding of
// its distance from the other. The features are the first token's hidden state.

#include "models/text/families/deberta.h"

#include <torch/types.h>

#include <map>
#include <mutex>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "distributed/base/input_error.h"
#include "distributed/gpus/upload.h"
#include "models/ops/linear.h"
#include "models/text/families/encoder.h"
#include "models/text/families/families.h"

namespace lockstep {
namespace {

class Deberta final : public Encoder {
 public:
  Deberta(const DebertaSettings& settings, torch::nn::Module& model, const TextConfig& config)
      : settings_(settings), config_(config) {
    const auto add = [&](const std::string& path, at::IntArrayRef shape) {
      return AddParameter(model, config.prefix + path, shape);
    };
    const auto norm = [&](const std::string& path) {
      return LayerNorm(model, config.prefix + path, config.hidden_size, config.norm_epsilon);
    };
    const int64_t size = config.hidden_size, embedding_size = config.embedding_size;
    words_ = add(config.words + ".weight", {config.vocab_size, embedding_size});
    if (settings.absolute_positions)
      positions_ =
          add("embeddings.position_embeddings.weight", {config.max_positions, embedding_size});
    if (config.type_vocab_size > 0)
      token_types_ =
          add("embeddings.token_type_embeddings.weight", {config.type_vocab_size, embedding_size});
    if (embedding_size != size)
      projection_.emplace(model, config.prefix + "embeddings.embed_proj", embedding_size, size,
                          /*has_bias=*/false);
    norm_ = norm("embeddings.LayerNorm");

    BlockOptions options = BlockOptionsOf(config, config.encoder);
    options.relative_keys = settings.content_to_position;
    options.relative_queries = settings.position_to_content;
    options.position_dropout = options.output_dropout;
    for (const std::string& path : config.encoder.layers)
      layers_.emplace_back(model, path, config, options, config.attention);

    if (settings.is_relative()) {
      table_ = add("encoder.rel_embeddings.weight", {2 * settings.span(), size});
      if (settings.normalizes_table) table_norm_ = norm("encoder.LayerNorm");
    }
    if (settings.conv_kernel > 0) {
      conv_weight_ = add("encoder.conv.conv.weight",
                         {size, size / settings.conv_groups, settings.conv_kernel});
      conv_bias_ = add("encoder.conv.conv.bias", {size});
      conv_norm_ = norm("encoder.conv.LayerNorm");
    }
  }

  at::Tensor States(const PackedBatch& batch, Pass pass, const at::Tensor& wanted) const override {
    at::Tensor x = Embed(words_, batch.ids, config_.pad_token);  // [T, embedding_size]
    if (positions_.defined()) x = x + Embed(positions_, batch.positions);
    if (token_types_.defined()) x = x + Embed(token_types_, batch.token_types);
    if (projection_) x = (*projection_)(x);
    const at::Tensor embedded = at::dropout((*norm_)(x), config_.embedding_dropout, pass.training);
    const Positions positions = RelativePositions(batch);
    Hidden hidden(embedded, pass.fuses);
    for (const TransformerLayer& layer : layers_) {
      const at::Tensor rows = &layer == &layers_.back() ? wanted : at::Tensor();
      hidden = layer(hidden, batch, pass, rows, {}, positions);
      if (&layer != layers_.data() || !conv_norm_) continue;
      const at::Tensor local = Convolve(embedded, batch, pass.training);
      hidden = Hidden(
          (*conv_norm_)(hidden.Sum() + (rows.defined() ? local.index_select(0, rows) : local)),
          pass.fuses);
    }
    return hidden.Sum();
  }

  // The table and the convolution are registered after the layers, but run before most of them.
  void SortByUse(std::vector<at::Tensor>& parameters) const override {
    const auto find = [&](const at::Tensor& wanted) {
      return std::ranges::find_if(parameters,
                                  [&](const at::Tensor& each) { return each.is_same(wanted); });
    };
    const at::Tensor& first = table_.defined() ? table_ : conv_weight_;
    if (!first.defined()) return;
    const at::Tensor& last = conv_norm_    ? conv_norm_->bias
                             : table_norm_ ? table_norm_->bias
                                           : table_;
    std::rotate(find(norm_->bias) + 1, find(first), find(last) + 1);
  }

 private:
  // Takes only the rows of the table that this batch's distances reach.
  Positions RelativePositions(const PackedBatch& batch) const {
    if (!table_.defined()) return {};
    const Reach reach = ReachOf(batch.mask.size(-1));
    const at::Tensor table = table_.slice(0, reach.begin, reach.end);
    return {.table = table_norm_ ? (*table_norm_)(table) : table, .rows = reach.rows};
  }

  // The zeros of the grid keep the sequences from reading each other.
  at::Tensor Convolve(const at::Tensor& x, const PackedBatch& batch, bool training) const {
    const at::Tensor grid = at::conv1d(batch.ToGrid(x).mT(), conv_weight_, conv_bias_, 1,
                                       settings_.conv_kernel / 2, 1, settings_.conv_groups);
    return Activate(settings_.conv_activation,
                    at::dropout(batch.FromGrid(grid.mT()), *config_.output_dropout, training));
  }

  // A range of the table, and the row within it for each distance.
  struct Reach {
    int64_t begin = 0, end = 0;
    at::Tensor rows;
  };

  // Each is made once, so that a step uploads nothing. Several threads may evaluate the model.
  Reach ReachOf(int64_t longest) const {
    const std::lock_guard lock(mutex_);
    Reach& reach = reaches_[longest];
    if (!reach.rows.defined() || reach.rows.device() != table_.device()) {
      const at::Tensor rows = RowsByDistance(settings_, longest);
      const std::span all(rows.const_data_ptr<int64_t>(), rows.numel());
      reach = {all.front(), all.back() + 1, Upload(rows - all.front(), table_.device())};
    }
    return reach;
  }

  mutable std::mutex mutex_;
  mutable std::map<int64_t, Reach> reaches_;
  DebertaSettings settings_;
  const TextConfig& config_;
  at::Tensor words_, positions_, token_types_, table_, conv_weight_, conv_bias_;
  std::optional<Dense> projection_;
  std::optional<LayerNorm> norm_, table_norm_, conv_norm_;
  std::vector<TransformerLayer> layers_;
};

// The entry is a list, or a text whose items are joined by '|'.
bool Lists(const Value& entry, std::string_view wanted) {
  if (const auto* items = entry.If<Value::List>())
    return std::ranges::any_of(*items,
                               [&](const Value& item) { return item.AsString() == wanted; });
  const std::vector<std::string> items =
      absl::StrSplit(absl::AsciiStrToLower(entry.AsString()), absl::ByAnyChar("| "));
  return std::ranges::count(items, wanted) > 0;
}

}  // namespace

at::Tensor RowsByDistance(const DebertaSettings& settings, int64_t length) {
  at::Tensor distances = at::arange(1 - length, length);
  if (settings.buckets > 0) {
    const int64_t middle = settings.buckets / 2;
    const at::Tensor size = distances.abs();
    const at::Tensor farthest =
        at::scalar_tensor((settings.max_distance - 1.0) / middle, at::kFloat);
    const at::Tensor far =
        ((size.clamp_min(middle) / middle).log() / farthest.log() * (middle - 1)).ceil();
    distances = distances.sign() * (size.clamp_max(middle) + far.to(at::kLong));
  }
  return (distances + settings.span()).clamp(0, 2 * settings.span() - 1);
}

DebertaSettings ReadDebertaSettings(const Value& json, const TextConfig& config) {
  // These are off, or take their default, unless they are positive.
  const auto size = [&](const char* key, int64_t otherwise) {
    return json.Or(key, 0).AsInt() < 1 ? otherwise : ReadSize(json, key);
  };
  const DebertaSettings settings{
      .absolute_positions = json.Or("position_biased_input", true).AsBool(),
      .content_to_position = Lists(json.Or("pos_att_type", ""), "c2p"),
      .position_to_content = Lists(json.Or("pos_att_type", ""), "p2c"),
      .buckets = size("position_buckets", 0),
      .max_distance = size("max_relative_positions", config.max_positions),
      .normalizes_table = Lists(json.Or("norm_rel_ebd", ""), "layer_norm"),
      .conv_kernel = size("conv_kernel_size", 0),
      .conv_groups = ReadSize(json, "conv_groups", 1),
      .conv_activation = ActivationNamed(json.Or("conv_act", "tanh").AsString())};
  if (settings.is_relative() != json.Or("relative_attention", false).AsBool())
    throw InputError("its relative_attention and pos_att_type disagree, which is not supported");
  if (settings.buckets == 1 ||
      (settings.buckets > 0 && settings.max_distance <= settings.buckets / 2 + 1))
    throw InputError("its position_buckets do not fit its max_relative_positions");
  if (settings.conv_kernel > 0 &&
      (settings.conv_kernel % 2 == 0 || config.hidden_size % settings.conv_groups != 0))
    throw InputError(
        "its conv_kernel_size is even, or its conv_groups do not divide its hidden size");
  return settings;
}

TextConfig ReadDebertaConfig(const Value& json) {
  Value as_bert = json;
  as_bert.Set("type_vocab_size", {});  // It may be 0.
  TextConfig config = ReadBertConfig(as_bert);
  for (const auto& [key, only] :
       {std::pair("pooler_hidden_size", config.hidden_size),
        {"attention_head_size", config.hidden_size / config.encoder.heads}}) {
    if (json.Or(key, only).AsInt() != only)
      throw InputError("its ", key, " is not ", only, ", which is not supported");
  }
  const DebertaSettings settings = ReadDebertaSettings(json, config);
  config.make_encoder = [settings](torch::nn::Module& model, const TextConfig& whole) {
    return std::make_unique<Deberta>(settings, model, whole);
  };
  config.class_name = "DebertaV2ForSequenceClassification";
  config.prefix = "deberta.";
  config.attention.query += "_proj";
  config.attention.key += "_proj";
  config.attention.value += "_proj";
  if (!json.Or("share_att_key", false).AsBool()) {
    config.attention.position_key = "attention.self.pos_key_proj";
    config.attention.position_query = "attention.self.pos_query_proj";
  }
  config.type_vocab_size =
      json.Or("type_vocab_size", 0).AsInt() == 0 ? 0 : ReadSize(json, "type_vocab_size");
  config.embedding_size = ReadSize(json, "embedding_size", config.hidden_size);
  config.supports_flash = !settings.is_relative();
  config.norm_epsilon = json.Or("layer_norm_eps", 1e-7).AsNumber();
  config.pooler = "pooler.dense";
  config.pooler_activation = ActivationNamed(json.Or("pooler_hidden_act", "gelu").AsString());
  config.before_pooler_dropout = json.Or("pooler_dropout", 0).AsNumber();
  config.after_pooler_dropout = json.Or("cls_dropout", config.embedding_dropout).AsNumber();
  return config;
}

}  // namespace lockstep
