#ifndef LOCKSTEP_TRAINERS_HEADS_SHARE_MODEL_H_
#define LOCKSTEP_TRAINERS_HEADS_SHARE_MODEL_H_

#include <torch/nn/module.h>

#include "distributed/collectives.h"
#include "trainers/targets/target.h"

namespace lockstep {

// Gives every rank the tensors, the scale and the thresholds that rank 0 has. Communicates.
void ShareModel(torch::nn::Module& model, Target& target, Collectives& collectives);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_HEADS_SHARE_MODEL_H_
