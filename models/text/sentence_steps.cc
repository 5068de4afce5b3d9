#include "models/text/sentence_steps.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "distributed/base/file_text.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/base/printable.h"
#include "models/io/hub.h"
#include "models/io/json.h"
#include "models/io/value.h"
#include "models/ops/plain/activation_kind.h"
#include "models/repository/known_keys.h"
#include "models/repository/repository.h"
#include "models/text/parts/text_config.h"

namespace lockstep {
namespace {

struct PoolingName {
  Pooling pooling;
  const char* name;
  const char* old_key;
};

// The old form concatenates its poolings in this order.
constexpr PoolingName kPoolings[] = {
    {Pooling::kFirst, "cls", "pooling_mode_cls_token"},
    {Pooling::kMax, "max", "pooling_mode_max_tokens"},
    {Pooling::kMean, "mean", "pooling_mode_mean_tokens"},
    {Pooling::kSumOverRoot, "mean_sqrt_len_tokens", "pooling_mode_mean_sqrt_len_tokens"},
    {Pooling::kWeightedMean, "weightedmean", "pooling_mode_weightedmean_tokens"},
    {Pooling::kLast, "lasttoken", "pooling_mode_lasttoken"}};

const char* NameOf(Pooling pooling) {
  return std::ranges::find(kPoolings, pooling, &PoolingName::pooling)->name;
}

struct ActivationClass {
  std::optional<Activation> activation;
  std::string_view path;
};

constexpr ActivationClass kActivations[] = {{Activation::kTanh, "torch.nn.modules.activation.Tanh"},
                                            {Activation::kRelu, "torch.nn.modules.activation.ReLU"},
                                            {Activation::kGelu, "torch.nn.modules.activation.GELU"},
                                            {Activation::kSilu, "torch.nn.modules.activation.SiLU"},
                                            {std::nullopt, "torch.nn.modules.linear.Identity"}};

// In the order of Similarity.
constexpr std::string_view kSimilarities[] = {"cosine", "dot", "euclidean", "manhattan"};

constexpr char kEncoderFile[] = "sentence_bert_config.json";
constexpr char kModelFile[] = "config_sentence_transformers.json";

// Returns the name of a class of `package`, whose versions move it between modules. Any other class
// keeps its whole path.
std::string_view ClassIn(std::string_view package, std::string_view path) {
  return path.starts_with(package) ? path.substr(path.rfind('.') + 1) : path;
}

Value Settings(ModelFiles files, const std::string& name, bool is_needed = false) {
  const std::optional<std::filesystem::path> file = files.Find(name);
  if (!file && is_needed) files.Lacks(name + " for a step that its modules.json lists");
  const Value settings = file ? ReadJsonObject(*file) : Value::Dict();
  AccountForKeys(SettingsFile::kSentenceConfig, settings, files.name());
  return settings;
}

std::optional<int64_t> OptionalSize(const Value& json, const char* key) {
  return json.Or(key, {}).IsNone() ? std::nullopt : std::optional(ReadSize(json, key));
}

std::vector<Pooling> ReadPoolings(const Value& json) {
  std::vector<Pooling> poolings;
  const Value mode = json.Or("pooling_mode", Value::List());
  for (const Value& name :
       mode.If<Value::List>() != nullptr ? mode.AsList() : Value::List(1, mode)) {
    const auto found = std::ranges::find(kPoolings, TextOf(name), &PoolingName::name);
    if (found == std::end(kPoolings))
      throw InputError("its pooling_mode ", TextOf(name), " is not supported");
    poolings.push_back(found->pooling);
  }
  if (!poolings.empty()) return poolings;
  for (const PoolingName& each : kPoolings) {
    if (json.Or(each.old_key, false).AsBool()) poolings.push_back(each.pooling);
  }
  return poolings.empty() ? std::vector{Pooling::kMean} : poolings;
}

SentenceStep ReadStep(const ModelFiles& files, bool is_dense) {
  const Value json = Settings(files, "config.json", /*is_needed=*/is_dense);
  for (const char* key : {"module_input_name", "module_output_name"})
    RequireText(json, key, "sentence_embedding");
  if (!is_dense) return {};

  const std::string path = json.Or("activation_function", "Tanh").AsString();
  const auto found = std::ranges::find(kActivations, ClassIn("torch.", path), [](const auto& each) {
    return ClassIn("torch.", each.path);
  });
  if (found == std::end(kActivations))
    throw InputError("its activation_function ", path, " is not supported");
  return {ReadSize(json, "in_features"), ReadSize(json, "out_features"),
          json.Or("bias", true).AsBool(), found->activation};
}

void ReadWholeModel(const Value& json, SentenceSteps& result) {
  RequireText(json, "model_type", "SentenceTransformer");
  const Value prompts = json.Or("prompts", Value::Dict());
  for (const auto& [name, text] : prompts.AsDict()) result.prompts[name.AsString()] = TextOf(text);
  result.default_prompt_name = json.Or("default_prompt_name", "").AsString();
  result.truncate_dim = OptionalSize(json, "truncate_dim");

  const std::string name = json.Or("similarity_fn_name", "cosine").AsString();
  const auto found = std::ranges::find(kSimilarities, name == "dot_product" ? "dot" : name);
  if (found == std::end(kSimilarities))
    throw InputError("its similarity_fn_name ", name, " is not supported");
  result.similarity = static_cast<Similarity>(found - std::begin(kSimilarities));
}

Value PoolingSettings(const SentenceSteps& steps, int64_t hidden_size) {
  Value json = Value::Dict{{"word_embedding_dimension", hidden_size}};
  for (const PoolingName& each : kPoolings)
    json.Set(each.old_key, std::ranges::count(steps.poolings, each.pooling) > 0);
  json.Set("include_prompt", steps.pools_prompt);
  if (ReadPoolings(json) == steps.poolings) return json;

  Value::List names;  // Only the new form can give another order.
  for (const Pooling pooling : steps.poolings) names.emplace_back(NameOf(pooling));
  json.Set("pooling_mode", names);
  return json;
}

Value DenseSettings(const SentenceStep& step) {
  const auto found = std::ranges::find(kActivations, step.activation, &ActivationClass::activation);
  return Value::Dict{{"in_features", step.inputs},
                     {"out_features", step.outputs},
                     {"bias", step.has_bias},
                     {"activation_function", std::string(found->path)}};
}

// A model that has no prompt for queries or documents gives both its default one.
std::string FirstPrompt(const SentenceSteps& steps, std::initializer_list<const char*> names) {
  const auto text_of = [&](const char* name) {
    return steps.prompts.contains(name) ? steps.prompts.at(name) : "";
  };
  for (const char* name : names) {
    if (!text_of(name).empty()) return text_of(name);
  }
  const bool has_roles = !(text_of("query") + text_of("document")).empty();
  return has_roles ? "" : steps.Prompt("");
}

}  // namespace

SentenceSteps SentenceSteps::Read(const ModelFiles& files) {
  SentenceSteps result;
  const std::optional<std::filesystem::path> list = files.In("").Find("modules.json");
  if (!list && files.is_from_cache()) {
    LogJobWarning(absl::StrCat(
        "the cache has no modules.json of ", files.name(),
        "; if it is a model of sentence-transformers, run once where the hub can be reached"));
  }
  if (!list) return result;
  ReadWholeModel(Settings(files.In(""), kModelFile), result);

  const Value modules = RequireJson(FileText(*list));
  for (size_t i = 0; i < std::max<size_t>(2, modules.AsList().size()); ++i) {
    if (i == modules.AsList().size()) throw InputError("its modules.json has no Pooling step");
    const std::string& folder = modules.AsList()[i].At("path").AsString();
    const std::string& path = modules.AsList()[i].At("type").AsString();
    const std::string_view type = ClassIn("sentence_transformers.", path);
    if (i == 0 && type == "Transformer") {
      const Value json = Settings(files.In(folder), kEncoderFile);
      RequireText(json, "transformer_task", "feature-extraction");
      result.max_length = OptionalSize(json, "max_seq_length");
      result.lowercases = json.Or("do_lower_case", false).AsBool();
    } else if (i == 1 && type == "Pooling") {
      const Value json = Settings(files.In(folder), "config.json", /*is_needed=*/true);
      result.poolings = ReadPoolings(json);
      result.pools_prompt = json.Or("include_prompt", true).AsBool();
    } else if (i > 1 && (type == "Dense" || type == "Normalize")) {
      result.steps.push_back(ReadStep(files.In(folder), type == "Dense"));
      result.step_sources.push_back(folder);
    } else {
      throw InputError(
          "its step ", i, ", ", path,
          ", is not supported; use a model with a Transformer, a Pooling, and then any "
          "Dense and Normalize steps");
    }
  }
  return result;
}

std::string SentenceSteps::Describe() const {
  std::vector<std::string_view> names;
  for (const Pooling pooling : poolings) names.emplace_back(NameOf(pooling));
  std::string text = absl::StrCat(absl::StrJoin(names, " and "), " pooling");
  for (const SentenceStep& step : steps)
    text += step.is_dense() ? ", a dense layer" : ", normalising";
  return text;
}

std::string SentenceSteps::FolderOf(size_t step) const {
  return absl::StrCat(step + 2, steps[step].is_dense() ? "_Dense" : "_Normalize");
}

std::vector<std::pair<std::string, Value>> SentenceSteps::Files(int64_t hidden_size) const {
  Value whole = Value::Dict{
      {"prompts", Value::Dict(prompts.begin(), prompts.end())},
      {"default_prompt_name", default_prompt_name.empty() ? Value() : default_prompt_name},
      {"similarity_fn_name", std::string(kSimilarities[static_cast<size_t>(similarity)])}};
  if (truncate_dim) whole.Set("truncate_dim", *truncate_dim);
  const Value encoder = Value::Dict{{"max_seq_length", max_length ? Value(*max_length) : Value()},
                                    {"do_lower_case", lowercases}};
  std::vector<std::pair<std::string, Value>> files = {
      {kModelFile, whole},
      {kEncoderFile, encoder},
      {"1_Pooling/config.json", PoolingSettings(*this, hidden_size)}};

  Value::List modules;
  const auto list = [&](const std::string& folder, const char* type) {
    modules.emplace_back(
        Value::Dict{{"idx", std::ssize(modules)},
                    {"name", std::to_string(modules.size())},
                    {"path", folder},
                    {"type", absl::StrCat("sentence_transformers.models.", type)}});
  };
  list("", "Transformer");
  list("1_Pooling", "Pooling");
  for (size_t i = 0; i < steps.size(); ++i) {
    list(FolderOf(i), steps[i].is_dense() ? "Dense" : "Normalize");
    if (steps[i].is_dense())
      files.emplace_back(FolderOf(i) + "/config.json", DenseSettings(steps[i]));
  }
  files.emplace_back("modules.json", modules);
  return files;
}

std::string SentenceSteps::Prompt(const std::string& name) const {
  const std::string& key = name.empty() ? default_prompt_name : name;
  if (key.empty()) return "";
  if (prompts.contains(key)) return prompts.at(key);
  throw InputError("the model has no prompt named ", Excerpt(key), " among [",
                   absl::StrJoin(prompts | std::views::keys, ", "),
                   "]; give the prompt's own text with --prompt");
}

std::string SentenceSteps::QueryPrompt() const { return FirstPrompt(*this, {"query"}); }

std::string SentenceSteps::DocumentPrompt() const {
  return FirstPrompt(*this, {"document", "passage", "corpus"});
}

}  // namespace lockstep
