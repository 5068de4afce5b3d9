#ifndef LOCKSTEP_TRAINERS_NLI_TASK_H_
#define LOCKSTEP_TRAINERS_NLI_TASK_H_

#include "trainers/engine/trainer.h"
#include "trainers/text/nli_job.h"

namespace lockstep {

// The ANLI repository's training.py and evaluation.py.
TaskFactory PrepareNli(const NliOptions& options);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_NLI_TASK_H_
