// What sets the families of text models apart: their sizes, their heads and their tensor names.

#ifndef LOCKSTEP_MODELS_TEXT_PARTS_TEXT_CONFIG_H_
#define LOCKSTEP_MODELS_TEXT_PARTS_TEXT_CONFIG_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/io/value.h"
#include "models/layers/block_names.h"
#include "models/ops/activation.h"

namespace torch::nn {
class Module;
}  // namespace torch::nn

namespace lockstep {

class Encoder;

// These are the baselines' model_type, and their --model_class_name in ANLI's training_extra.py.
inline constexpr char kBagOfWords[] = "bag-of-words";
inline constexpr char kResidualLstm[] = "lstm-resencoder";

// How the states of a sequence's tokens become one vector.
enum class Pooling {
  kFirst,
  kLast,
  kMean,
  kMax,
  kSumOverRoot,   // The sum is divided by the square root of the length.
  kWeightedMean,  // Each token is weighted by its position, from 1.
};

struct Stack {
  std::vector<std::string> layers;  // These paths are in running order. ALBERT repeats some.
  int64_t heads = 1;
  int64_t intermediate_size = 0;
};

struct TextConfig {
  // Returns the longest sequence that the position table allows.
  int64_t max_tokens() const { return max_positions - first_position; }
  bool is_baseline() const { return model_type == kBagOfWords || model_type == kResidualLstm; }

  void SetDropout(double probability);

  // It may hold settings that only its family has.
  std::function<std::unique_ptr<Encoder>(torch::nn::Module&, const TextConfig&)> make_encoder;
  Pooling pooling = Pooling::kFirst;  // It is that of the family's classifier.
  std::string model_type;
  std::string class_name;  // It is transformers' class for sequence classification.
  std::string prefix;      // The encoder's tensor names start with it.
  std::string words = "embeddings.word_embeddings";
  std::string projection;  // If set, this layer maps embedding_size to hidden_size.
  AttentionNames attention;
  FeedForwardNames feed_forward;
  // It is config.json's name for the number of layers, in a family that can take a pooling layer.
  std::string depth_key;
  // PyTorch registers these modules of a layer first, which decides an optimizer's numbering.
  std::vector<std::string> listed_first;
  // Each pair is an alias that PyTorch's state_dict has for a module, and the module's own name.
  std::vector<std::pair<std::string, std::string>> aliases;

  int64_t vocab_size = 0;
  int64_t max_positions = 1 << 16;  // The default is for families with no position table.
  int64_t type_vocab_size = 0;      // It is 0 if the model ignores token types.
  int64_t embedding_size = 0;
  int64_t hidden_size = 0;
  Stack encoder;
  Stack decoder;
  int64_t pad_token = 0;
  // RoBERTa counts positions from pad_token + 1, and gives a pad token the position pad_token.
  int64_t first_position = 0;
  int64_t start_token = 0;           // BART's decoder starts with this token.
  std::optional<int64_t> end_token;  // If set, the head reads it, so it must end each sequence.
  double embedding_scale = 1;        // BART multiplies its word embeddings by this.
  int64_t clamp_len = 0;             // XLNet clamps relative distances to this, if it is positive.
  int64_t lstm_size = 0;             // This is the LSTM's hidden size in each direction.
  bool has_distance_bias = false;    // MPNet adds a learned term to the scores, by their distance.
  bool supports_flash = true;        // It is false if FlashAttention cannot compute its scores.
  // ANLI's scripts train this family, and decay those of its norms that are not called LayerNorm.
  bool scripts_decay_norms = false;
  Activation activation = Activation::kGelu;
  double norm_epsilon = 1e-12;
  double initializer_range = 0.02;

  // The head applies dropout, `pooler`, an activation, a norm, dropout and `classifier`, in that
  // order.
  std::string pooler;
  std::optional<int64_t> feature_size;  // The pooler's input size is hidden_size by default.
  Activation pooler_activation = Activation::kTanh;
  bool pooler_bias = true;
  std::string pooler_norm;  // It is optional.
  bool pooler_norm_bias = true;
  std::string classifier;
  // If set, a new classifier is normal with the deviation hidden_size^-0.5, cut at this many
  // deviations.
  std::optional<double> classifier_cutoff;

  double embedding_dropout = 0;
  double attention_dropout = 0;
  double after_pooler_dropout = 0;
  // Not every family has dropout in these places.
  std::optional<double> attention_output_dropout;
  std::optional<double> activation_dropout;
  std::optional<double> output_dropout;
  std::optional<double> before_pooler_dropout;
};

// The families read config.json with these, which throw InputError for an unsupported value.
int64_t ReadSize(const Value& json, const char* key, const Value& otherwise = {},
                 int64_t most = 1 << 24);
int64_t ReadDepth(const Value& json, const char* key, const Value& otherwise = {});
Activation ActivationNamed(const std::string& name);
void RequireText(const Value& json, const char* key, const char* only);
void RequireSwitch(const Value& json, const char* key, bool only);
std::vector<std::string> LayerPaths(std::string_view path, int64_t count);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_PARTS_TEXT_CONFIG_H_
