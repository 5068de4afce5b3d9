// What DeBERTa has besides a TextConfig.

#ifndef LOCKSTEP_MODELS_TEXT_FAMILIES_DEBERTA_H_
#define LOCKSTEP_MODELS_TEXT_FAMILIES_DEBERTA_H_

#include <torch/types.h>

#include "models/text/parts/text_config.h"

namespace lockstep {

struct DebertaSettings {
  bool absolute_positions = true;
  bool content_to_position = false;
  bool position_to_content = false;
  int64_t buckets = 0;  // If it is positive, long distances share rows of the table.
  int64_t max_distance = 0;
  bool normalizes_table = false;
  int64_t conv_kernel = 0;
  int64_t conv_groups = 1;
  Activation conv_activation = Activation::kTanh;

  bool is_relative() const { return content_to_position || position_to_content; }
  int64_t span() const { return buckets > 0 ? buckets : max_distance; }
};

// Throws InputError.
DebertaSettings ReadDebertaSettings(const Value& json, const TextConfig& config);

// Returns the table's row for each distance from 1 - length to length - 1. The buckets grow
// logarithmically beyond half of the span, and their edges are those of float32.
at::Tensor RowsByDistance(const DebertaSettings& settings, int64_t length);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_FAMILIES_DEBERTA_H_
