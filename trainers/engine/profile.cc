#include "trainers/engine/profile.h"

#include <torch/csrc/autograd/profiler_kineto.h>

#include "distributed/base/log.h"

namespace lockstep {
namespace {

constexpr int64_t kSkippedUpdates = 2;
constexpr int64_t kRecordedUpdates = 3;

}  // namespace

void Profile::BeforeUpdate() {
  if (updates_ == kSkippedUpdates + kRecordedUpdates) Finish();
  if (path_.empty() || updates_++ != kSkippedUpdates) return;
  namespace profiler = torch::profiler::impl;
  const profiler::ProfilerConfig config(profiler::ProfilerState::KINETO,
                                        /*report_input_shapes=*/true);
  std::set activities = {profiler::ActivityType::CPU};
  if (with_gpu_) activities.insert(profiler::ActivityType::CUDA);
  torch::autograd::profiler::prepareProfiler(config, activities);
  torch::autograd::profiler::enableProfiler(config, activities);
}

void Profile::Finish() {
  const std::filesystem::path path = std::exchange(path_, {});
  if (path.empty()) return;
  if (updates_ <= kSkippedUpdates)
    return LogWarning("--profile needs a run of at least three updates");
  torch::autograd::profiler::disableProfiler()->save(path);
  LogProgress("=> the trace is in " + path.string());
}

}  // namespace lockstep
