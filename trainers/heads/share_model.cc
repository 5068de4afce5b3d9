#include "trainers/heads/share_model.h"

#include <vector>

#include "models/weights/state_dict.h"

namespace lockstep {

void ShareModel(torch::nn::Module& model, Target& target, Collectives& collectives) {
  collectives.Broadcast(NamedState(model).values());

  std::vector<double> numbers = target.scheme().thresholds;
  numbers.insert(numbers.begin(), {target.scale().mean, target.scale().deviation});
  collectives.Broadcast(at::from_blob(numbers.data(), std::ssize(numbers), at::kDouble));
  target.set_scale({numbers[0], numbers[1]});
  target.set_thresholds({numbers.begin() + 2, numbers.end()});
}

}  // namespace lockstep
