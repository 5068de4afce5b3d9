// XLNet's content stream, without `mems`. The features are the last token's hidden state.

#include <torch/types.h>

#include "models/layers/recompute.h"
#include "models/ops/dropout.h"
#include "models/ops/linear.h"
#include "models/text/families/encoder.h"
#include "models/text/families/families.h"

namespace lockstep {
namespace {

// Each query's distance to each key, and whether they share a segment, as [B, 1, Q, L]. Q is L, or
// 1 with `lasts_only`. All layers and heads share these.
struct RelativePositions {
  RelativePositions(const PackedBatch& batch, bool lasts_only) : lasts_only(lasts_only) {
    const int64_t length = batch.mask.size(-1);
    const auto query_minus_key = [&](const at::Tensor& of_tokens) {
      const at::Tensor keys = of_tokens.index_select(0, batch.to_grid).view({-1, 1, 1, length});
      return (lasts_only ? of_tokens.index_select(0, batch.lasts).view({-1, 1, 1, 1}) : keys.mT()) -
             keys;
    };
    distance = query_minus_key(batch.positions) + (length - 1);
    same_segment = query_minus_key(batch.token_types) == 0;
  }

  bool lasts_only;
  at::Tensor distance;  // It is offset by L - 1, so that it starts at 0.
  at::Tensor same_segment;
};

// Attention that scores a key by its content, its distance and whether its segment is the query's.
// Only the scores are computed on the padded grid.
class RelativeAttention {
 public:
  RelativeAttention(torch::nn::Module& layer, const TextConfig& config)
      : config_(config),
        heads_(config.encoder.heads),
        norm_(layer, "rel_attn.layer_norm", config.hidden_size, config.norm_epsilon) {
    const auto add = [&](const char* name, std::vector<int64_t> shape) {
      shape.insert(shape.end(), {heads_, config.hidden_size / heads_});
      return AddParameter(layer, std::string("rel_attn.") + name, shape);
    };
    query_ = add("q", {config.hidden_size});
    key_ = add("k", {config.hidden_size});
    value_ = add("v", {config.hidden_size});
    output_ = add("o", {config.hidden_size});
    distance_ = add("r", {config.hidden_size});
    distance_bias_ = add("r_r_bias", {});
    segment_bias_ = add("r_s_bias", {});
    content_bias_ = add("r_w_bias", {});
    segment_keys_ = add("seg_embed", {2});
  }

  // `sinusoids` is [2L - 1, hidden_size], for the distances from 1 - L to L - 1.
  at::Tensor operator()(const at::Tensor& x, const at::Tensor& sinusoids, const PackedBatch& batch,
                        const RelativePositions& relative, bool training) const {
    const bool lasts_only = relative.lasts_only;
    const int64_t length = batch.mask.size(-1);
    const auto project = [&](const at::Tensor& rows, const at::Tensor& weight) {
      return rows.mm(weight.flatten(1)).unflatten(1, {heads_, -1});
    };
    const auto on_grid = [&](const at::Tensor& tokens) {
      return tokens.index_select(0, batch.to_grid).unflatten(0, {-1, length});
    };
    const auto of_queries = [&](const at::Tensor& rows) {
      return lasts_only ? rows.unsqueeze(1) : on_grid(rows);
    };
    const auto query_rows = [&](const at::Tensor& tokens) {
      return lasts_only ? tokens.index_select(0, batch.lasts) : tokens;
    };

    const at::Tensor input = query_rows(x);
    const at::Tensor queries = of_queries(project(input, query_));  // [B, Q, heads, head_dim]
    const auto score = [&](const at::Tensor& bias, const at::Tensor& keys) {  // [B, heads, Q, keys]
      return (queries + bias).transpose(1, 2).matmul(keys.movedim(-3, -1));
    };
    const at::Tensor by_segment = score(segment_bias_, segment_keys_);
    const at::Tensor scores =
        score(content_bias_, on_grid(project(x, key_))) +
        score(distance_bias_, project(sinusoids, distance_))
            .gather(3, relative.distance.expand({-1, heads_, -1, -1})) +
        at::where(relative.same_segment, by_segment.slice(3, 0, 1), by_segment.slice(3, 1, 2));
    const at::Tensor weights =
        (scores * (1 / std::sqrt(queries.size(3)))).masked_fill(~batch.mask, -INFINITY).softmax(3);
    const at::Tensor cells = at::dropout(weights, config_.attention_dropout, training)
                                 .matmul(on_grid(project(x, value_)).transpose(1, 2))
                                 .transpose(1, 2)
                                 .reshape({-1, config_.hidden_size});
    const at::Tensor context = lasts_only ? cells : cells.index_select(0, batch.from_grid);
    return norm_(DropoutAndAdd(at::linear(context, output_.flatten(1)),
                               training ? config_.attention_output_dropout.value_or(0) : 0, input));
  }

 private:
  const TextConfig& config_;
  int64_t heads_;
  LayerNorm norm_;
  at::Tensor query_, key_, value_, output_, distance_;
  at::Tensor distance_bias_, segment_bias_, content_bias_, segment_keys_;
};

class Xlnet final : public Encoder {
 public:
  Xlnet(torch::nn::Module& model, const TextConfig& config)
      : config_(config),
        words_(AddParameter(model, config.prefix + config.words + ".weight",
                            {config.vocab_size, config.hidden_size})) {
    // Only pre-training reads mask_emb.
    AddParameter(model, config.prefix + "mask_emb", {1, 1, config.hidden_size})
        .requires_grad_(false);
    for (const std::string& path : config.encoder.layers) {
      torch::nn::Module& module = LayerModule(model, path, config);
      layers_.push_back({module,
                         {module, config},
                         {module, config.feed_forward, BlockOptionsOf(config, config.encoder)}});
    }
  }

  at::Tensor States(const PackedBatch& batch, Pass pass, const at::Tensor& wanted) const override {
    at::Tensor x = at::dropout(Embed(words_, batch.ids), config_.embedding_dropout, pass.training);
    // All sequences share one dropout mask, so that the position embeddings are projected once.
    const at::Tensor sinusoids = at::dropout(SinusoidalEmbeddings(batch.mask.size(-1)),
                                             config_.embedding_dropout, pass.training);
    const RelativePositions of_all(batch, /*lasts_only=*/false);
    for (const Layer& layer : layers_) {
      const RelativePositions relative = wanted.defined() && &layer == &layers_.back()
                                             ? RelativePositions(batch, /*lasts_only=*/true)
                                             : of_all;
      const TensorFunction run = [=, &layer](const std::vector<at::Tensor>& inputs) {
        return layer
            .feed_forward(
                Hidden(layer.attention(inputs[0], sinusoids, batch, relative, pass.training),
                       pass.fuses),
                pass.training)
            .Sum();
      };
      x = pass.recompute ? Recompute(run, {x}, layer.module.parameters()) : run({x});
    }
    return x;
  }

 private:
  struct Layer {
    torch::nn::Module& module;
    RelativeAttention attention;
    FeedForward feed_forward;
  };

  // These are computed in float32 at any precision, as in transformers.
  at::Tensor SinusoidalEmbeddings(int64_t length) const {
    const at::TensorOptions floats = words_.options().dtype(at::kFloat);
    at::Tensor distances = at::arange(1 - length, length, floats);
    if (config_.clamp_len > 0) distances.clamp_(-config_.clamp_len, config_.clamp_len);
    const at::Tensor angles =
        distances.unsqueeze(1) *
        at::pow(10000, at::arange(0, config_.hidden_size, 2, floats) / config_.hidden_size)
            .reciprocal();
    return at::cat({angles.sin(), angles.cos()}, 1).to(words_.dtype());
  }

  const TextConfig& config_;
  at::Tensor words_;
  std::vector<Layer> layers_;
};

}  // namespace

TextConfig ReadXlnetConfig(const Value& json) {
  RequireText(json, "attn_type", "bi");
  RequireText(json, "summary_type", "last");
  RequireSwitch(json, "bi_data", false);
  RequireSwitch(json, "summary_use_proj", true);
  const double dropout = json.Or("dropout", 0.1).AsNumber();
  return {.make_encoder = MakeEncoder<Xlnet>,
          .pooling = Pooling::kLast,
          .class_name = "XLNetForSequenceClassification",
          .prefix = "transformer.",
          .words = "word_embedding",
          .feed_forward = {"ff.layer_1", "ff.layer_2", "ff.layer_norm"},
          .listed_first = {"rel_attn", "ff.layer_norm"},
          .type_vocab_size = 3,
          .embedding_size = ReadSize(json, "d_model"),
          .hidden_size = ReadSize(json, "d_model"),
          .encoder = {LayerPaths("layer.", ReadDepth(json, "n_layer")), ReadSize(json, "n_head"),
                      ReadSize(json, "d_inner")},
          .clamp_len = json.Or("clamp_len", -1).AsInt(),
          .supports_flash = false,
          .scripts_decay_norms = true,
          .activation = ActivationNamed(json.Or("ff_activation", "gelu").AsString()),
          .norm_epsilon = json.Or("layer_norm_eps", 1e-12).AsNumber(),
          .pooler = "sequence_summary.summary",
          .pooler_activation = ActivationNamed(json.Or("summary_activation", "tanh").AsString()),
          .classifier = "logits_proj",
          .embedding_dropout = dropout,
          .attention_dropout = dropout,
          .after_pooler_dropout = json.Or("summary_last_dropout", 0.1).AsNumber(),
          .attention_output_dropout = dropout,
          .activation_dropout = dropout,
          .output_dropout = dropout,
          .before_pooler_dropout = dropout};
}

}  // namespace lockstep
