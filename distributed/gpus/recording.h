// Records a GPU's work as a series of CUDA graphs, with the host's work between them.

#ifndef LOCKSTEP_DISTRIBUTED_GPUS_RECORDING_H_
#define LOCKSTEP_DISTRIBUTED_GPUS_RECORDING_H_

#include <functional>
#include <vector>

#include "distributed/gpus/graph_pool.h"

namespace lockstep {

class Recording {
 public:
  // Calls `work`, but runs none of its launches and nothing that it passes to OutsideGraphs. So a
  // recording changes no tensor, and does not communicate. Throws if `work` cannot be captured.
  Recording(GraphPool& pool, const std::function<void()>& work);

  void Replay() const;

 private:
  friend void OutsideGraphs(std::function<void()> work);

  void EndGraph();

  GraphPool& pool_;
  std::vector<std::function<void()>> steps_;
};

// Returns true if this thread is making a Recording.
bool IsRecording();

// Runs `work`, such as a collective, now. If this thread is making a Recording, each replay runs it
// at this point instead, between two graphs, so it must hold its tensors by value.
void OutsideGraphs(std::function<void()> work);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_GPUS_RECORDING_H_
