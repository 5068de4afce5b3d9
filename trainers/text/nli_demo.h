// Generated data sets, and a very small untrained BERT with the vocabulary for them.

#ifndef LOCKSTEP_TRAINERS_TEXT_NLI_DEMO_H_
#define LOCKSTEP_TRAINERS_TEXT_NLI_DEMO_H_

#include <cstdint>
#include <string>

#include "models/text/model_folder.h"
#include "trainers/data/text/pairs.h"
#include "trainers/data/text/sentence_set.h"

namespace lockstep {

// Sets of different sizes hold different rows.
PairSet DemoPairs(std::string name, int64_t size);

// Returns pairs that say one thing in different words.
SentenceSet DemoParaphrases(TextPool& texts);

// It has no tensors. The paraphrases need the synonyms.
ModelFolder DemoModel(bool knows_synonyms = false);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_NLI_DEMO_H_
