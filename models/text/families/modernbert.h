// What ModernBERT has besides a TextConfig.

#ifndef LOCKSTEP_MODELS_TEXT_FAMILIES_MODERNBERT_H_
#define LOCKSTEP_MODELS_TEXT_FAMILIES_MODERNBERT_H_

#include <cstdint>
#include <vector>

#include "models/io/value.h"

namespace lockstep {

struct ModernBertSettings {
  std::vector<bool> is_local;  // Each layer attends within the window, or to the whole sequence.
  int64_t window = 0;
  double global_theta = 0;
  double local_theta = 0;
  bool attention_bias = false;
  bool mlp_bias = false;
  bool norm_bias = false;
};

// Throws InputError.
ModernBertSettings ReadModernBertSettings(const Value& json);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_FAMILIES_MODERNBERT_H_
