#ifndef LOCKSTEP_TRAINERS_TEXT_PREDICT_BATCH_SCORER_H_
#define LOCKSTEP_TRAINERS_TEXT_PREDICT_BATCH_SCORER_H_

#include <optional>
#include <vector>

#include "models/text/text_network.h"
#include "trainers/engine/eval_mode.h"
#include "trainers/run/run_options.h"

namespace lockstep {

// A batch has at most this many tokens. A CPU's matrix products gain nothing from more rows, and
// its caches lose.
inline constexpr int64_t kTokensOnCpu = 1024;
inline constexpr int64_t kTokensInInt8 = 384;
inline constexpr int64_t kTokensOnGpu = 16384;

// Cuts sequences into batches of similar length, the longest first. Each has at most `most_tokens`
// when padded, or is a single sequence. Returns the sequences' numbers.
std::vector<std::vector<size_t>> BatchesByLength(const Sequences& sequences, int64_t most_tokens,
                                                 int64_t most_sequences);

// Returns [sequences, outputs], in float64 on the CPU. The model is on its device, and there is at
// least one sequence. Throws InputError if any value is not finite.
at::Tensor ScoreInBatches(TextNetwork& model, const Sequences& sequences, const EvalMode& mode,
                          std::optional<int64_t> batch_size);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_PREDICT_BATCH_SCORER_H_
