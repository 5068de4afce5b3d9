#ifndef LOCKSTEP_TRAINERS_TEXT_PREDICT_INFERENCE_MODEL_H_
#define LOCKSTEP_TRAINERS_TEXT_PREDICT_INFERENCE_MODEL_H_

#include <cstdint>
#include <optional>

#include "models/text/model_folder.h"
#include "models/text/text_network.h"
#include "trainers/run/run_options.h"
#include "trainers/text/nli_options.h"

namespace lockstep {

// Returns the most tokens that the model takes.
int64_t LongestInput(const ModelFolder& model, const TextConfig& config);

// Takes the task, the columns and the length from the model, where no flag has set them. Returns
// the task that the model was saved with, if it has one.
std::optional<SavedTask> UseForInference(const ModelFolder& model, const TextConfig& config,
                                         NliOptions& options);

// Puts a loaded model on the device, in evaluation mode and with the kernels that suit it.
void PlaceForInference(TextNetwork& model, const RunOptions& run, c10::Device device, bool logs);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_PREDICT_INFERENCE_MODEL_H_
