#ifndef LOCKSTEP_TRAINERS_ENGINE_REPLAYER_H_
#define LOCKSTEP_TRAINERS_ENGINE_REPLAYER_H_

#include <c10/core/Event.h>

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "distributed/gpus/recording.h"
#include "distributed/launch.h"
#include "trainers/engine/objective.h"
#include "trainers/engine/update_comparison.h"

namespace lockstep {

// All that differs between two updates of one phase.
struct UpdateInputs {
  std::vector<Inputs> micro_batches;
  StepValues values;
};

class EagerUpdate {
 public:
  virtual ~EagerUpdate() = default;

  // Makes one update, and returns a vector that starts with its loss. For inputs of one phase and
  // shape, it always launches the same.
  virtual at::Tensor Launch(const UpdateInputs& inputs) = 0;
  virtual UpdatedState State() const = 0;
  // Returns whether the last update left the weights alone. Waits for the device.
  virtual bool WasSkipped() const = 0;
};

// Runs updates as CUDA graphs, with one recording for each shape of input. The first update of a
// shape runs eagerly, and is then recorded on buffers of its own. Later ones copy their inputs
// there, and are replayed.
//
// The first replay of each phase is held to an eager update from the same state, on other inputs
// than it was recorded with. The phase's other recordings run the same code, and are not checked.
class Replayer {
 public:
  Replayer(const Rank& rank, const Objective& objective, EagerUpdate& update)
      : rank_(rank), objective_(objective), update_(update) {}

  // Makes one update, and returns the result of its Launch. Communicates.
  at::Tensor Run(int64_t phase, UpdateInputs inputs);

  // Says why graphs cannot be used, once Run has found that out, and says the same on all ranks.
  // That update was still made rightly, but a failed capture may have left the host's state amid
  // another. Run must not be called again.
  const std::optional<std::string>& failure() const { return failure_; }

  // Frees the graphs and their memory. Later updates are recorded again.
  void Release();

 private:
  struct Recorded {
    std::vector<at::Tensor> buffers;
    at::Tensor result;
    std::optional<Recording> recording;
  };

  // Frees the graphs before an update of a new shape, if any rank is short of memory.
  void MakeRoom();
  at::Tensor RunEagerly(const UpdateInputs& inputs);
  void Record(UpdateInputs inputs, Recorded& recorded);
  at::Tensor Replay(const Recorded& recorded, UpdateInputs& inputs);
  at::Tensor Verify(const Recorded& recorded, UpdateInputs& inputs);
  // Sets `failure_` on all ranks if any has a problem.
  void Share(const std::string& problem);

  Rank rank_;
  const Objective& objective_;
  EagerUpdate& update_;
  int64_t phase_ = 0;
  std::optional<int64_t> verified_phase_;
  std::optional<std::string> failure_;
  std::unique_ptr<GraphPool> pool_;
  std::map<std::vector<int64_t>, Recorded> by_shape_;
  int64_t replays_ = 0;
  int64_t evictions_ = 0;
  std::deque<c10::Event> queued_;  // These mark the ends of the latest replays.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_REPLAYER_H_
