#ifndef LOCKSTEP_MODELS_TEXT_SENTENCE_FOLDER_H_
#define LOCKSTEP_MODELS_TEXT_SENTENCE_FOLDER_H_

#include <filesystem>

#include "models/io/value.h"
#include "models/repository/repository.h"
#include "models/text/model_folder.h"
#include "models/text/sentence_steps.h"

namespace lockstep {

// Reads and writes a sentence-transformers folder. Any other text model opens as one that takes
// the mean of its tokens.
struct SentenceFolder {
  // The tensors of the dense steps join the encoder's. Throws InputError.
  static SentenceFolder Open(FoundModel found);

  // Takes the tensors of a SentenceEncoder.
  void Save(const std::filesystem::path& folder, const Value::Dict& state) const;

  ModelFolder encoder;
  SentenceSteps steps;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_SENTENCE_FOLDER_H_
