// The one training loop. It owns stepping, logging, evaluation, signals and checkpoints, and knows
// nothing of the trainer that it serves.

#ifndef LOCKSTEP_TRAINERS_ENGINE_LOOP_H_
#define LOCKSTEP_TRAINERS_ENGINE_LOOP_H_

#include "distributed/launch.h"
#include "trainers/engine/task.h"
#include "trainers/run/checkpoint.h"
#include "trainers/run/run_folder.h"
#include "trainers/run/run_options.h"

namespace lockstep {

// Trains from `state` to the end, to options.max_steps or to a stop signal, and returns the exit
// code. Unreadable data is thrown as an InputError on all ranks, after a checkpoint. A loss that is
// not finite is thrown with no new checkpoint.
int Train(const Task& task, const Rank& rank, const RunOptions& options, RunState state,
          RunFolder& folder);

// Only evaluates the model as it is at `state`, and logs the scores. Communicates.
void Evaluate(const Task& task, const Rank& rank, const RunState& state, RunFolder& folder);

// The life of a trainer's rank: it finds the checkpoint and the seed, makes the task, opens the run
// folder, and trains or evaluates. Returns the exit code. Communicates, and throws InputError.
int RunRank(const Rank& rank, const LaunchPlan& launch, const RunOptions& options,
            const TaskFactory& make_task);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_LOOP_H_
