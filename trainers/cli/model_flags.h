// The flags that the trainers share with the tools that run a model.

#ifndef LOCKSTEP_TRAINERS_CLI_MODEL_FLAGS_H_
#define LOCKSTEP_TRAINERS_CLI_MODEL_FLAGS_H_

#include "models/layers/norm.h"
#include "models/ops/kernel_mode.h"
#include "trainers/cli/flag_group.h"
#include "trainers/run/run_options.h"

extern lockstep::FlagGroup kernel_flags;
extern lockstep::FlagGroup norm_flags;

namespace lockstep {

KernelMode KernelModeFromFlags();
Precision EvalPrecisionFromFlags();

// What --norm says, which EMAN's main_byol.py and main_lincls.py both have.
struct NormChoice {
  NormKind kind = NormKind::kBatch;
  bool synchronised = false;
};

NormChoice NormFromFlags();

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_CLI_MODEL_FLAGS_H_
