#ifndef LOCKSTEP_TRAINERS_TEXT_PLACED_MODEL_H_
#define LOCKSTEP_TRAINERS_TEXT_PLACED_MODEL_H_

#include <cstdint>

#include "models/text/text_network.h"
#include "trainers/engine/task.h"

namespace lockstep {

// Moves a model that has its weights to the rank's device, and chooses its kernels for passes of
// about so many sequences. It moves only then, so that every device gets the same random draws.
// Communicates.
void PlaceForTraining(TextNetwork& model, int64_t sequences, const TaskContext& context);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_PLACED_MODEL_H_
