#ifndef LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_OPTIONS_H_
#define LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trainers/data/text/sentence_layout.h"
#include "trainers/data/text/sources.h"
#include "trainers/recipes/text_recipe.h"
#include "trainers/text/sentences/sentence_options.h"

namespace lockstep {

// The flags of the same names say what each means.
struct EmbedderOptions {
  std::string model;
  SentenceOptions sentences;
  std::optional<double> dropout;

  std::vector<Source> data, eval_data, test_data;
  SentenceFormat format;
  std::optional<double> val_fraction;
  int64_t split_seed = 0;

  double scale = 20;
  bool scores_by_mse = false;
  std::vector<int64_t> matryoshka_dims;
  std::optional<bool> cache_gradients;
  std::optional<int64_t> mini_batch_tokens;

  TextChoices choices;
  double weight_decay = 0.01;
  double max_grad_norm = 1;
  std::optional<int64_t> eval_frequency;
  std::string best_by;
  int64_t patience = 0;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_OPTIONS_H_
