#ifndef LOCKSTEP_TRAINERS_TEXT_PREDICT_EMBEDDING_H_
#define LOCKSTEP_TRAINERS_TEXT_PREDICT_EMBEDDING_H_

#include <c10/core/Device.h>

#include <filesystem>
#include <optional>

#include "models/repository/repository.h"
#include "trainers/run/run_options.h"
#include "trainers/text/nli_options.h"

namespace lockstep {

struct EmbedOptions {
  std::filesystem::path data;
  std::filesystem::path out;
  std::optional<int64_t> batch_size;  // Without it, only the tokens of a batch are limited.
};

// Writes a .npy file with the mean of the token states of each row's one text, in the order of the
// rows, and in memory that does not grow with their number. Throws InputError.
void EmbedTexts(FoundModel found, NliOptions text, const EmbedOptions& options,
                const RunOptions& run, c10::Device device);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_PREDICT_EMBEDDING_H_
