#ifndef LOCKSTEP_TRAINERS_TEXT_PREDICT_INFERENCE_MODEL_H_
#define LOCKSTEP_TRAINERS_TEXT_PREDICT_INFERENCE_MODEL_H_

#include <cstdint>

#include "models/text/model_folder.h"
#include "models/text/text_network.h"
#include "trainers/run/run_options.h"

namespace lockstep {

// Returns the most tokens that the model takes.
int64_t LongestInput(const ModelFolder& model, const TextConfig& config);

// Puts a loaded model on the device, in evaluation mode and with the kernels that suit it.
void PlaceForInference(TextNetwork& model, const RunOptions& run, c10::Device device, bool logs);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_PREDICT_INFERENCE_MODEL_H_
