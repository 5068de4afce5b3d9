#ifndef LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_TASK_H_
#define LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_TASK_H_

#include "trainers/engine/task.h"
#include "trainers/run/checkpoint.h"
#include "trainers/text/embedder/embedder_options.h"

namespace lockstep {

// The plain layout, with the flag by which embedder starts from weights.
extern const CheckpointLayout kEmbedderLayout;

// Follows sentence-transformers' trainer. Communicates, and throws InputError.
Task MakeEmbedderTask(EmbedderOptions options, const TaskContext& context,
                      const Checkpoint* resume);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_TASK_H_
