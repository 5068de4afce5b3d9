#ifndef LOCKSTEP_TRAINERS_ENGINE_REPLAYER_H_
#define LOCKSTEP_TRAINERS_ENGINE_REPLAYER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "distributed/gpus/gpus.h"
#include "trainers/engine/objective.h"

namespace lockstep {

// Runs updates through graphs, of which it keeps one for each shape of input. The first update of a
// shape runs as usual, and makes whatever is made once. The second is recorded, on buffers of its
// own. Later ones copy their inputs there, and are replayed.
class Replayer {
 public:
  using Work = std::function<at::Tensor(const Inputs&, const StepValues&)>;

  Replayer(Gpus& gpus, const Objective& objective) : gpus_(gpus), objective_(objective) {}

  // Returns the result of the work, which must launch the same in each call of one phase and shape.
  at::Tensor Run(int64_t phase, Inputs inputs, StepValues values, const Work& work);

 private:
  struct Recording {
    std::unique_ptr<Graph> graph;
    std::vector<at::Tensor> buffers;
    at::Tensor result;
  };

  Gpus& gpus_;
  const Objective& objective_;
  int64_t phase_ = 0;
  std::map<std::vector<int64_t>, Recording> recordings_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_REPLAYER_H_
