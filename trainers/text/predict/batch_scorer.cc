#include "trainers/text/predict/batch_scorer.h"

#include <ATen/ThreadLocalState.h>
#include <torch/types.h>

#include <algorithm>
#include <numeric>

#include "distributed/base/input_error.h"
#include "models/ops/cpu/parallel.h"
#include "models/text/tokenizer/tokenizer.h"
#include "trainers/engine/precision.h"

namespace lockstep {

std::vector<std::vector<size_t>> BatchesByLength(const Sequences& sequences, int64_t most_tokens,
                                                 int64_t most_sequences) {
  std::vector<size_t> order(sequences.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return sequences[i].size(); });
  std::vector<std::vector<size_t>> batches;
  for (auto first = order.begin(); first != order.end();) {
    const int64_t count =
        std::clamp<int64_t>(most_tokens / std::ssize(sequences[*first]), 1,
                            std::min<int64_t>(most_sequences, order.end() - first));
    batches.emplace_back(first, first + count);
    first += count;
  }
  return batches;
}

at::Tensor ScoreInBatches(TextNetwork& model, const Sequences& sequences, const EvalMode& mode,
                          std::optional<int64_t> batch_size) {
  for (const auto& sequence : sequences) {
    for (const Token& token : sequence) RequireKnownToken(token.id, model.config().vocab_size);
  }
  const c10::Device device = model.parameters().front().device();
  const int64_t on_cpu = mode.precision() == Precision::kInt8 ? kTokensInInt8 : kTokensOnCpu;
  const int64_t most_tokens = device.is_cpu() ? on_cpu : kTokensOnGpu;
  const auto batches = BatchesByLength(sequences, most_tokens, batch_size.value_or(INT64_MAX));
  std::vector<at::Tensor> parts(batches.size());
  const auto score = [&](int64_t batch) {
    const EvalMode::Scope scope(mode, device);
    Sequences some;
    for (const size_t i : batches[batch]) some.push_back(sequences[i]);
    parts[batch] = model.forward(some);
  };

  // On the CPU each thread takes whole batches, so that none waits at the end of each operation.
  // All threads share a batch if there are too few, or if its one sequence needs more memory.
  const int64_t count = std::ssize(batches);
  const auto is_shared = [&](int64_t batch) {
    return !device.is_cpu() || count - batch < FreeThreads() ||
           std::ssize(sequences[batches[batch][0]]) > kTokensOnCpu;
  };
  int64_t next = 0;
  while (next < count && is_shared(next)) score(next++);
  ParallelFor(count - next, [&](int64_t i) { score(next + i); });

  std::vector<int64_t> order;
  for (const std::vector<size_t>& batch : batches)
    order.insert(order.end(), batch.begin(), batch.end());
  const at::Tensor sorted = at::cat(parts).cpu().to(at::kDouble);
  RequireNoOverflow(sorted, mode.precision());
  if (!sorted.isfinite().all().item<bool>())
    throw InputError("the model gives values that are not finite, so it is damaged");
  return at::empty_like(sorted).index_copy_(0, at::tensor(order), sorted);
}

}  // namespace lockstep
