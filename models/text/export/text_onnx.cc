#include "models/text/export/text_onnx.h"

#include <numeric>

#include "distributed/base/input_error.h"
#include "models/io/format_version.h"
#include "models/ops/plain/quantize.h"
#include "models/text/export/onnx_encoders.h"
#include "models/text/families/families.h"
#include "models/text/sentence_encoder.h"
#include "models/text/text_classifier.h"
#include "models/weights/state_dict.h"

namespace lockstep {
namespace {

class OnnxHeads final : public OnnxText {
 public:
  using OnnxText::OnnxText;

  Name Logits(const Name& states) {
    Name x =
        Activate(config_.pooler_activation, Linear(Pool(states, config_.pooling), config_.pooler));
    if (!config_.pooler_norm.empty()) x = LayerNorm(x, config_.pooler_norm, config_.norm_epsilon);
    return Linear(x, config_.classifier);
  }

  Name Embedding(const Name& states, const SentenceSteps& steps) {
    std::vector<Name> parts;
    for (const Pooling pooling : steps.poolings) parts.push_back(Pool(states, pooling));
    Name x = Concat(parts, 1);
    for (size_t i = 0; i < steps.steps.size(); ++i) {
      const SentenceStep& step = steps.steps[i];
      x = step.is_dense() ? Linear(x, steps.FolderOf(i) + ".linear") : L2Normalize(x);
      if (step.activation) x = Activate(*step.activation, x);
    }
    return steps.truncate_dim ? Slice(x, 1, 0, *steps.truncate_dim) : x;
  }

 private:
  Name L2Normalize(const Name& x) {
    return graph_.Node(
        "Div",
        {x, graph_.Node("Max", {Reduce("ReduceL2", x, {1}, /*keeps=*/true), Scalar(1e-12)})});
  }

  Name Pool(const Name& states, Pooling pooling) {
    if (pooling == Pooling::kFirst) return graph_.Node("Flatten", {Slice(states, 1, 0, 1)});
    if (pooling == Pooling::kMax)
      return Reduce("ReduceMax",
                    Add(states, Mul(graph_.Node("Sub", {mask_, Scalar(1)}), Scalar(1e9))), {1});

    Name weights = mask_;
    if (pooling == Pooling::kWeightedMean || pooling == Pooling::kLast)
      weights = Mul(mask_, Reshape(Add(graph_.Cast(places_, "float32"), Scalar(1)), {-1, 1}));
    if (pooling == Pooling::kLast)
      weights = graph_.Cast(
          graph_.Node("Equal", {weights, Reduce("ReduceMax", weights, {1}, /*keeps=*/true)}),
          "float32");
    const Name total = Reduce("ReduceSum", weights, {1});
    return graph_.Node("Div",
                       {Reduce("ReduceSum", Mul(states, weights), {1}),
                        pooling == Pooling::kSumOverRoot ? graph_.Node("Sqrt", {total}) : total});
  }
};

ExportedFiles FilesOf(OnnxGraph& graph, const ModelFolder& model,
                      const std::filesystem::path& file) {
  ExportedFiles files = {
      {file, graph.Finish({{kTextModelFormat.key, std::to_string(kTextModelFormat.version)}})}};
  for (auto& [name, text] : model.JsonFiles(model.config))
    files.emplace_back(file.parent_path() / name, std::move(text));
  return files;
}

}  // namespace

void StateTruncation(ModelFolder& model, int64_t max_length) {
  model.tokenizer_settings.Set("model_max_length", max_length);
  model.tokenizer_settings.Set("padding_side", "right");
  model.tokenizer.Set("truncation", Value::Dict{{"direction", "Right"},
                                                {"max_length", max_length},
                                                {"strategy", "LongestFirst"},
                                                {"stride", 0}});
  model.tokenizer.Set("padding", Value());
}

void RoundWordsAsExported(const TextNetwork& network) {
  const TextConfig& config = network.config();
  const at::Tensor words =
      network.named_parameters()[config.prefix + config.words + ".weight"].detach();
  const auto [values, scales] = QuantizeWeight(words);
  words.copy_(values * scales.unsqueeze(1));
}

ExportedFiles ClassifierAsOnnx(const ModelFolder& model, int64_t outputs,
                               const std::filesystem::path& file, bool int8) {
  std::vector<int64_t> classes(outputs);
  std::iota(classes.begin(), classes.end(), 0);
  TextClassifier network(ReadTextConfig(model.config), outputs);
  WhileUsing("the weights of " + model.name,
             [&] { network.LoadPretrained(model.tensors, classes); });

  OnnxGraph graph;
  OnnxHeads layers(graph, StateDict(network), model, int8);
  graph.Output(layers.Logits(layers.States()), "logits", {"batch", outputs});
  return FilesOf(graph, model, file);
}

ExportedFiles SentenceEncoderAsOnnx(const SentenceFolder& model, const std::filesystem::path& file,
                                    bool int8) {
  const auto& [encoder, steps] = model;
  SentenceEncoder network(ReadTextConfig(encoder.config), steps);
  WhileUsing("the weights of " + encoder.name, [&] { network.LoadPretrained(encoder.tensors); });
  const Value::Dict state = StateDict(network);
  const int64_t hidden_size = network.config().hidden_size;

  OnnxGraph graph;
  OnnxHeads layers(graph, state, encoder, int8);
  const std::string states = layers.States();
  graph.Output(states, "last_hidden_state", {"batch", "length", hidden_size});
  graph.Output(layers.Embedding(states, steps), "sentence_embedding",
               {"batch", std::min(network.dimension(), steps.truncate_dim.value_or(INT64_MAX))});

  ExportedFiles files = FilesOf(graph, encoder, file);
  for (auto& [name, bytes] : model.FilesOfSteps(state))
    files.emplace_back(file.parent_path() / name, std::move(bytes));
  return files;
}

}  // namespace lockstep
