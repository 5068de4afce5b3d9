#include "models/text/export/onnx_encoders.h"

#include <cmath>
#include <set>

#include "distributed/base/input_error.h"
#include "models/ops/plain/quantize.h"
#include "models/text/families/bert.h"
#include "models/text/families/deberta.h"
#include "models/text/families/families.h"
#include "models/text/families/modernbert.h"
#include "models/text/tokenizer/tokenizer_settings.h"
#include "models/weights/state_dict.h"

namespace lockstep {
namespace {

constexpr double kHidden = -1e9;

}  // namespace

using Name = OnnxLayers::Name;

OnnxText::OnnxText(OnnxGraph& graph, Value tensors, const ModelFolder& model, bool int8)
    : OnnxLayers(graph, std::move(tensors), int8),
      json_(model.config),
      config_(ReadTextConfig(json_)) {
  const OnnxGraph::Sizes sizes = {"batch", "length"};
  ids_ = graph.Input("input_ids", "int64", sizes);
  const Name mask = graph.Cast(graph.Input("attention_mask", "int64", sizes), "float32");
  takes_token_types_ = config_.type_vocab_size > 1 && GivesTokenTypes(model.tokenizer_settings);
  if (takes_token_types_) graph.Input("token_type_ids", "int64", sizes);

  mask_ = Reshape(mask, {0, 0, 1});
  padding_ = Reshape(Mul(graph.Node("Sub", {Scalar(1), mask}), Scalar(kHidden)), {0, 1, 1, -1});
  const auto number = [&](int64_t value) { return Constant(at::scalar_tensor(value, at::kLong)); };
  places_ = graph.Node(
      "Range",
      {number(0), graph.Node("Gather", {graph.Node("Shape", {ids_}), number(1)}), number(1)});
}

Name OnnxText::States() {
  static const std::set<std::string> kLikeBert = {"albert",  "bert",  "camembert", "distilbert",
                                                  "electra", "mpnet", "roberta",   "xlm-roberta"};
  if (kLikeBert.contains(config_.model_type)) return Bert();
  if (config_.model_type == "deberta-v2") return Deberta();
  if (config_.model_type == "modernbert") return ModernBert();
  throw InputError("a model of the type ", config_.model_type,
                   " is not written as ONNX; use --format=transformers");
}

Name OnnxText::Embed(const std::string& table, const Name& ids) {
  const std::string name = config_.prefix + table + ".weight";
  if (!int8_ || table != config_.words) return graph_.Node("Gather", {Weights(name), ids});
  const auto [values, scales] = QuantizeWeight(Tensor(name));
  return Mul(
      graph_.Cast(graph_.Node("Gather", {graph_.Weights(name, Store(values)), ids}), "float32"),
      graph_.Node("Gather", {Constant(scales.unsqueeze(1)), ids}));
}

Name OnnxText::Embeddings(bool has_positions) {
  Name x = Embed(config_.words, ids_);
  if (config_.type_vocab_size > 0)
    x = Add(x, Embed("embeddings.token_type_embeddings",
                     takes_token_types_ ? "token_type_ids" : graph_.Constant({0})));
  if (!has_positions) return x;

  Name positions = places_;
  if (config_.first_position > 0) {
    const Name pad = graph_.Constant({config_.pad_token});
    const Name counts =
        graph_.Cast(graph_.Node("Not", {graph_.Node("Equal", {ids_, pad})}), "int64");
    positions =
        Add(Mul(graph_.Node("CumSum", {counts, Constant(at::scalar_tensor(1, at::kLong))}), counts),
            pad);
  }
  return Add(x, Embed("embeddings.position_embeddings", positions));
}

Name OnnxText::Distances() {
  return Once("distances",
              [&] { return graph_.Node("Sub", {Reshape(places_, {-1, 1}), places_}); });
}

Name OnnxText::AtDistances(const at::Tensor& by_distance) {
  const int64_t middle = by_distance.size(0) / 2;
  const Name from_start =
      graph_.Node("Max", {Add(Distances(), graph_.Constant({middle})), graph_.Constant({0})});
  return graph_.Node("Gather", {Constant(by_distance),
                                graph_.Node("Min", {from_start, graph_.Constant({2 * middle})})});
}

std::array<Name, 3> OnnxText::Project(const Name& x, const std::string& layer) {
  const auto part = [&](const std::string& name) {
    return SplitHeads(Dense(x, layer + name), config_.encoder.heads);
  };
  return {part(config_.attention.query), part(config_.attention.key),
          part(config_.attention.value)};
}

Name OnnxText::FinishLayer(const Name& x, const Name& context, const std::string& layer) {
  const FeedForwardNames& names = config_.feed_forward;
  const Name attended = Norm(Add(Dense(context, layer + config_.attention.output), x),
                             layer + config_.attention.norm);
  const Name inner = Activate(config_.activation, Dense(attended, layer + names.expand));
  return Norm(Add(Dense(inner, layer + names.contract), attended), layer + names.norm);
}

Name OnnxText::Bert() {
  Name x = Norm(Embeddings(/*has_positions=*/true), "embeddings.LayerNorm");
  if (!config_.projection.empty()) x = Dense(x, config_.projection);
  Name bias = padding_;
  if (config_.has_distance_bias) {
    constexpr int64_t kPastLastBucket = 128;
    const at::Tensor table = Tensor(config_.prefix + "encoder.relative_attention_bias.weight");
    bias =
        Add(bias,
            Permute(AtDistances(table.index_select(0, DistanceBuckets(kPastLastBucket, at::kLong))),
                    {2, 0, 1}));
  }

  for (const std::string& path : config_.encoder.layers)
    x = FinishLayer(x, Attend(Project(x, path), 1 / std::sqrt(head_dim()), bias), path);
  return x;
}

Name OnnxText::Deberta() {
  const DebertaSettings settings = ReadDebertaSettings(json_, config_);
  Name x = Embeddings(settings.absolute_positions);
  if (config_.embedding_size != config_.hidden_size) x = Dense(x, "embeddings.embed_proj");
  x = Norm(x, "embeddings.LayerNorm");
  const Name embedded = x;

  Name table, rows;
  if (settings.is_relative()) {
    table = Weights(config_.prefix + "encoder.rel_embeddings.weight");
    table = Reshape(settings.normalizes_table ? Norm(table, "encoder.LayerNorm") : table,
                    {1, -1, config_.hidden_size});
    rows = AtDistances(RowsByDistance(settings, 2 * settings.max_distance + 2));
  }
  // Returns [batch, heads, length, length], each token's product with the table's row for each
  // other.
  const auto term = [&](const Name& content, const std::string& projection, const Name& picked) {
    const Name by_row = graph_.Node(
        "MatMul", {content, Permute(SplitHeads(Dense(table, projection), config_.encoder.heads),
                                    {0, 1, 3, 2})});
    const Name shape =
        Concat({Slice(graph_.Node("Shape", {content}), 0, 0, 3), graph_.Constant({1})}, 0);
    return graph_.Node("GatherElements", {by_row, graph_.Node("Expand", {picked, shape})},
                       {{"axis", int64_t{3}}});
  };

  const AttentionNames& names = config_.attention;
  const double scale =
      1 / std::sqrt(head_dim() * (1 + settings.content_to_position + settings.position_to_content));
  for (const std::string& layer : config_.encoder.layers) {
    const std::array<Name, 3> qkv = Project(x, layer);
    Name bias = padding_;
    if (settings.content_to_position)
      bias =
          Add(bias,
              Mul(term(qkv[0],
                       layer + (names.position_key.empty() ? names.key : names.position_key), rows),
                  Scalar(scale)));
    if (settings.position_to_content) {
      const Name of_keys =
          term(qkv[1], layer + (names.position_query.empty() ? names.query : names.position_query),
               Permute(rows, {1, 0}));
      bias = Add(bias, Mul(Permute(of_keys, {0, 1, 3, 2}), Scalar(scale)));
    }
    x = FinishLayer(x, Attend(qkv, scale, bias), layer);
    if (&layer != config_.encoder.layers.data() || settings.conv_kernel == 0) continue;

    const std::string convolution = config_.prefix + "encoder.conv.conv.";
    const Name local = graph_.Node(
        "Conv",
        {Permute(Mul(embedded, mask_), {0, 2, 1}), Weights(convolution + "weight"),
         Weights(convolution + "bias")},
        {{"pads", Integers(2, settings.conv_kernel / 2)}, {"group", settings.conv_groups}});
    x = Norm(Add(x, Activate(settings.conv_activation, Permute(local, {0, 2, 1}))),
             "encoder.conv.LayerNorm");
  }
  return x;
}

Name OnnxText::ModernBert() {
  const ModernBertSettings settings = ReadModernBertSettings(json_);
  const auto rotary = [&](double theta) {
    const at::Tensor frequencies =
        at::pow(theta, at::arange(0, head_dim(), 2, at::kFloat) / head_dim()).reciprocal();
    // The first half of the sines is negated, and a cosine is the same for both signs.
    const Name angles = Mul(Reshape(graph_.Cast(places_, "float32"), {-1, 1}),
                            Constant(at::cat({-frequencies, frequencies})));
    return std::pair(graph_.Node("Cos", {angles}), graph_.Node("Sin", {angles}));
  };
  const auto global = rotary(settings.global_theta), local = rotary(settings.local_theta);
  const Name is_far = graph_.Node(
      "Greater", {graph_.Node("Abs", {Distances()}), graph_.Constant({settings.window})});
  const Name windows = Add(padding_, Mul(graph_.Cast(is_far, "float32"), Scalar(kHidden)));

  const AttentionNames& attention = config_.attention;
  const FeedForwardNames& feed_forward = config_.feed_forward;
  Name x = Norm(Embeddings(/*has_positions=*/false), "embeddings.norm");
  for (size_t i = 0; i < config_.encoder.layers.size(); ++i) {
    const std::string& layer = config_.encoder.layers[i];
    const Name input = i == 0 ? x : Norm(x, layer + attention.norm);
    std::array<Name, 3> qkv = SplitProjection(Dense(input, layer + attention.query),
                                              config_.hidden_size, config_.encoder.heads);
    const auto& [cos, sin] = settings.is_local[i] ? local : global;
    for (const int part : {0, 1}) qkv[part] = Rotate(qkv[part], cos, sin, head_dim());
    const Name context =
        Attend(qkv, 1 / std::sqrt(head_dim()), settings.is_local[i] ? windows : padding_);
    x = Add(x, Dense(context, layer + attention.output));

    const Name expanded = Dense(Norm(x, layer + feed_forward.norm), layer + feed_forward.expand);
    x = Add(x, Dense(Gated(config_.activation, expanded, config_.encoder.intermediate_size),
                     layer + feed_forward.contract));
  }
  return Norm(x, "final_norm");
}

}  // namespace lockstep
