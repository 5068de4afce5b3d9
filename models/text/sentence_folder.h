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

  // These take the tensors of a SentenceEncoder. The first returns the path in the folder and the
  // bytes of each file that is not the encoder's.
  std::vector<std::pair<std::string, std::string>> FilesOfSteps(const Value::Dict& state) const;
  void Save(const std::filesystem::path& folder, const Value::Dict& state) const;

  ModelFolder encoder;
  SentenceSteps steps;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_SENTENCE_FOLDER_H_
