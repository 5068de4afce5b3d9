// A generated data set, and a very small untrained BERT with the vocabulary for it.

#ifndef LOCKSTEP_TRAINERS_TEXT_NLI_DEMO_H_
#define LOCKSTEP_TRAINERS_TEXT_NLI_DEMO_H_

#include <cstdint>
#include <string>

#include "models/text/model_folder.h"
#include "trainers/data/text/pairs.h"

namespace lockstep {

// Sets of different sizes hold different rows.
PairSet DemoPairs(std::string name, int64_t size);

// It has no tensors.
ModelFolder DemoModel();

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_NLI_DEMO_H_
