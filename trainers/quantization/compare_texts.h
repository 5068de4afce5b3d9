// Runs a text model over a table in float32 and in int8. Each logs both scores if the rows have
// labels, and how far the outputs move. They throw InputError.

#ifndef LOCKSTEP_TRAINERS_QUANTIZATION_COMPARE_TEXTS_H_
#define LOCKSTEP_TRAINERS_QUANTIZATION_COMPARE_TEXTS_H_

#include <filesystem>

#include "models/text/sentence_folder.h"
#include "trainers/text/nli_options.h"

namespace lockstep {

void CompareClassifierInInt8(NliOptions options, const std::filesystem::path& table);

// The table may be of any kind that `embedder` scores, or have plain sentences.
void CompareEncoderInInt8(const SentenceFolder& model, const NliOptions& options,
                          const std::filesystem::path& table);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_QUANTIZATION_COMPARE_TEXTS_H_
