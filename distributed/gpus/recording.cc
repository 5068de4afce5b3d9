#include "distributed/gpus/recording.h"

#include <exception>
#include <memory>
#include <utility>

namespace lockstep {
namespace {

// This is set just while a capture is open.
thread_local Recording* capturing = nullptr;

}  // namespace

Recording::Recording(GraphPool& pool, const std::function<void()>& work) : pool_(pool) {
  pool_.BeginCapture();
  capturing = this;
  try {
    work();
  } catch (...) {
    // Ending a broken capture throws too, but the first error is the cause.
    try {
      if (IsRecording()) EndGraph();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
    throw;
  }
  EndGraph();
}

void Recording::EndGraph() {
  capturing = nullptr;
  steps_.emplace_back([graph = std::shared_ptr(pool_.EndCapture())] { graph->Replay(); });
}

void Recording::Replay() const {
  for (const std::function<void()>& step : steps_) step();
}

bool IsRecording() { return capturing != nullptr; }

void OutsideGraphs(std::function<void()> work) {
  if (!IsRecording()) return work();

  Recording& recording = *capturing;
  recording.EndGraph();
  recording.steps_.push_back(std::move(work));
  recording.pool_.BeginCapture();
  capturing = &recording;
}

}  // namespace lockstep
