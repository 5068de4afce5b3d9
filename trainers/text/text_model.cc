#include "trainers/text/text_model.h"

#include "distributed/base/input_error.h"
#include "models/text/pooling_layer.h"
#include "trainers/text/script_checkpoint.h"

namespace lockstep {

ModelFolder OpenModel(const NliOptions& options, bool fetched) {
  if (options.model.empty())
    throw InputError("no model is named; give --model_class_name or --model");
  HubOptions hub = HubOptions::FromEnvironment(CurrentEnvironment());
  hub.offline |= fetched;
  if (!options.download_only)
    hub.advice = "fill the cache with --download_only where the hub can be reached";
  ModelFolder model = ModelFolder::Open(FoundModel(options.model, hub, /*may_lack_owner=*/true),
                                        options.model_checkpoint_path.empty());
  if (!options.baseline.empty()) model.TurnIntoBaseline(options.baseline);
  if (options.model_checkpoint_path.empty()) return model;
  UseScriptWeights(options.model_checkpoint_path, model);
  CountPoolingLayer(model.tensors, model.config);
  return model;
}

Tokenizer OpenTokenizer(int64_t max_length, const ModelFolder& model, const TextConfig& config) {
  Tokenizer tokenizer = WhileUsing("the tokenizer of " + model.name, [&] {
    return Tokenizer(model.tokenizer, model.tokenizer_settings);
  });
  if (max_length > config.max_tokens() || max_length < tokenizer.special_tokens() + 2) {
    throw InputError("--max_length=", max_length, " is out of range; for ", model.name,
                     " it must be from ", tokenizer.special_tokens() + 2, " to ",
                     config.max_tokens());
  }
  if (config.end_token && tokenizer.EncodePair("", "", max_length).back().id != *config.end_token)
    throw InputError("the tokenizer of ", model.name,
                     " does not end a pair with the model's eos_token_id");
  return tokenizer;
}

std::string WeightsName(const NliOptions& options, const ModelFolder& model) {
  return options.model_checkpoint_path.empty() ? model.name
                                               : options.model_checkpoint_path.string();
}

}  // namespace lockstep
