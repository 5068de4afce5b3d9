#include "trainers/text/placed_model.h"

#include <torch/types.h>

#include <algorithm>

#include "distributed/base/log.h"
#include "models/layers/placement.h"
#include "models/ops/attention.h"
#include "models/ops/trials/choice.h"
#include "models/text/parts/text_config.h"
#include "models/text/text_network.h"
#include "trainers/engine/precision.h"
#include "trainers/engine/task.h"
#include "trainers/engine/workload.h"
#include "trainers/run/run_options.h"

namespace lockstep {
namespace {

void LogAttention(const TextConfig& config, const TaskContext& context) {
  const auto [device, dtype] = context.placement;
  if (device.is_cpu() || config.is_baseline()) return;
  const RunOptions& run = context.run;
  const at::ScalarType type =
      dtype == at::kDouble ? dtype : TypeOf(run.evaluate ? run.eval_precision : run.precision);
  const at::Tensor keys =
      at::empty({2, config.encoder.heads, config.hidden_size / config.encoder.heads},
                at::dtype(type).device(device));
  const bool flash =
      config.supports_flash && CanUseFlash(keys, run.evaluate ? 0 : config.attention_dropout);
  LogProgress(flash ? "=> attention runs FlashAttention on the unpadded tokens"
                    : "=> attention runs on padded sequences");
}

}  // namespace

void PlaceForTraining(TextNetwork& model, int64_t sequences, const TaskContext& context) {
  Place(model, context.placement);
  LogAttention(model.config(), context);

  const RunOptions& run = context.run;
  Workload workload = WorkloadOf(context);
  workload.blocks = BlockCallsOf(model.config(), std::max<int64_t>(1, sequences));
  if (workload.blocks && run.evaluate) workload.blocks->ForwardOnly();
  if (ChooseKernels(workload, run.kernels, run.deterministic, &context.rank.group).own_blocks)
    model.Fuse();
}

}  // namespace lockstep
