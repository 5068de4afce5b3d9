#include "trainers/text/predict/inference_model.h"

#include <utility>

#include "distributed/base/input_error.h"
#include "models/layers/placement.h"
#include "models/ops/trials/choice.h"
#include "trainers/engine/precision.h"
#include "trainers/text/predict/batch_scorer.h"
#include "trainers/text/text_head.h"

namespace lockstep {

int64_t LongestInput(const ModelFolder& model, const TextConfig& config) {
  constexpr int64_t kUsualLength = 512;  // It is for models that state no limit, such as XLNet.
  const Value stated = model.tokenizer_settings.Or("model_max_length", {});
  const int64_t* const limit = stated.If<int64_t>();
  if (limit != nullptr && *limit > 0 && *limit <= config.max_tokens()) return *limit;
  return config.max_positions == TextConfig().max_positions ? kUsualLength : config.max_tokens();
}

std::optional<SavedTask> UseForInference(const ModelFolder& model, const TextConfig& config,
                                         NliOptions& options) {
  if (!options.max_length_was_given) options.max_length = LongestInput(model, config);
  std::optional<SavedTask> saved = SavedTaskOf(model);
  if (saved) UseAsTrained(*saved, options);
  return saved;
}

void PlaceForInference(TextNetwork& model, const RunOptions& run, c10::Device device, bool logs) {
  model.eval();
  Place(model, {device});
  if (logs && device.is_cpu()) NoteMissingInstructions(run.eval_precision);

  const at::ScalarType type = TypeOf(run.eval_precision);
  Workload workload{.device = device, .dtype = type, .eval_dtype = type, .is_logged = logs};
  workload.blocks = BlockCallsOf(model.config(), kTokensOnGpu / kTypicalLength);
  if (workload.blocks) workload.blocks->ForwardOnly();
  if (ChooseKernels(workload, run.kernels, run.deterministic, nullptr).own_blocks) model.Fuse();
}

}  // namespace lockstep
