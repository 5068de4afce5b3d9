#ifndef LOCKSTEP_MODELS_TEXT_SENTENCE_STEPS_H_
#define LOCKSTEP_MODELS_TEXT_SENTENCE_STEPS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/io/hub.h"
#include "models/io/value.h"
#include "models/ops/plain/activation_kind.h"
#include "models/text/parts/text_config.h"

namespace lockstep {

// How two embeddings are compared. The distances are negated, so that higher is always nearer.
enum class Similarity { kCosine, kDot, kEuclidean, kManhattan };

// A dense layer, or a scaling to unit length.
struct SentenceStep {
  bool is_dense() const { return outputs > 0; }

  int64_t inputs = 0;
  int64_t outputs = 0;
  bool has_bias = true;
  std::optional<Activation> activation;
};

// What sentence-transformers adds to an encoder. A folder with no modules.json has the defaults.
struct SentenceSteps {
  // Reads modules.json and the settings that it leads to, in their old or new form. Throws an
  // InputError that names any step or setting that is not supported.
  static SentenceSteps Read(const ModelFiles& files);

  // Returns the settings' files by their paths, in the old form, which every version reads.
  std::vector<std::pair<std::string, Value>> Files(int64_t hidden_size) const;

  // Returns text such as "mean pooling, normalising".
  std::string Describe() const;

  // Returns where Files puts one of `steps`. Its tensors' names start with that too.
  std::string FolderOf(size_t step) const;

  // These return the text that goes before each input. The first throws InputError for an unknown
  // name, and takes "" for the default prompt.
  std::string Prompt(const std::string& name) const;
  std::string QueryPrompt() const;
  std::string DocumentPrompt() const;

  std::vector<Pooling> poolings = {Pooling::kMean};  // Their results are concatenated.
  bool pools_prompt = true;
  std::vector<SentenceStep> steps;
  std::vector<std::string> step_sources;  // Each step was read from this folder.
  std::optional<int64_t> max_length;
  bool lowercases = false;
  std::map<std::string, std::string> prompts;
  std::string default_prompt_name;
  Similarity similarity = Similarity::kCosine;
  std::optional<int64_t> truncate_dim;  // Only so many of an embedding's first values are used.
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_SENTENCE_STEPS_H_
