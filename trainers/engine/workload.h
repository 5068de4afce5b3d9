#ifndef LOCKSTEP_TRAINERS_ENGINE_WORKLOAD_H_
#define LOCKSTEP_TRAINERS_ENGINE_WORKLOAD_H_

#include "models/ops/trials/choice.h"
#include "trainers/engine/precision.h"
#include "trainers/engine/task.h"

namespace lockstep {

// Returns a workload with the run's device and types, to which the task adds its calls.
inline Workload WorkloadOf(const TaskContext& context) {
  const RunOptions& run = context.run;
  const at::ScalarType eval_dtype =
      run.precision == Precision::kFloat64 ? at::kDouble : TypeOf(run.eval_precision);
  return {context.placement.device, run.evaluate ? eval_dtype : TypeOf(run.precision), eval_dtype};
}

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_WORKLOAD_H_
