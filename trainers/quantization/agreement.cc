#include "trainers/quantization/agreement.h"

#include <span>

#include "absl/strings/str_format.h"
#include "distributed/base/log.h"
#include "models/io/json.h"

namespace lockstep {

void LogChangedAnswers(const Target& target, const at::Tensor& before, const at::Tensor& after) {
  if (target.AnswerClasses().empty()) {
    return LogProgress(absl::StrFormat(
        "=> int8 moves the model's output by %.3g on average, and by %.3g at most",
        (after - before).abs().mean().item<double>(), (after - before).abs().max().item<double>()));
  }
  const auto answer = [&](const at::Tensor& outputs) {
    return ToJson(
        target.Decide({outputs.const_data_ptr<double>(), static_cast<size_t>(outputs.numel())})
            .cells[0]);
  };
  int64_t changed = 0;
  for (int64_t row = 0; row < before.size(0); ++row)
    changed += answer(before[row]) != answer(after[row]) ? 1 : 0;
  LogProgress(absl::StrFormat("=> int8 changes %d of the %d answers", changed, before.size(0)));
}

void LogCosines(const at::Tensor& before, const at::Tensor& after) {
  const at::Tensor cosines = at::cosine_similarity(before, after);
  LogProgress(absl::StrFormat(
      "=> an embedding's cosine with its int8 twin is %.4f on average, and %.4f at least",
      cosines.mean().item<double>(), cosines.min().item<double>()));
}

}  // namespace lockstep
