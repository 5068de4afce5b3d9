#ifndef LOCKSTEP_TRAINERS_TEXT_NLI_TASK_H_
#define LOCKSTEP_TRAINERS_TEXT_NLI_TASK_H_

#include "trainers/engine/task.h"
#include "trainers/text/nli_options.h"

namespace lockstep {

// The plain layout, with the flag by which nli starts from weights.
extern const CheckpointLayout kNliLayout;

// Follows the ANLI repository's training.py and evaluation.py. Communicates, and throws InputError.
Task MakeNliTask(const NliOptions& options, const TaskContext& context, const Checkpoint* resume);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_NLI_TASK_H_
