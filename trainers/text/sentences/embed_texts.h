#ifndef LOCKSTEP_TRAINERS_TEXT_SENTENCES_EMBED_TEXTS_H_
#define LOCKSTEP_TRAINERS_TEXT_SENTENCES_EMBED_TEXTS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "models/repository/repository.h"
#include "trainers/run/run_options.h"
#include "trainers/text/nli_options.h"
#include "trainers/text/sentences/sentence_options.h"

namespace lockstep {

struct EmbedOptions {
  std::filesystem::path data;
  std::filesystem::path out;
  std::optional<std::string> prompt;
  std::string prompt_name;
  SentenceOptions model;
  std::optional<int64_t> batch_size;
};

// Writes a .npy file with the embedding of each row's one text, in the order of the rows, and in
// memory that does not grow with their number. Throws InputError.
void EmbedTexts(FoundModel found, NliOptions text, EmbedOptions options, const RunOptions& run,
                c10::Device device);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_SENTENCES_EMBED_TEXTS_H_
