#include "trainers/engine/progress.h"

#include "absl/strings/str_format.h"

namespace lockstep {

std::string Progress::Position() const {
  const int width = static_cast<int>(std::to_string(steps_per_epoch).size());
  return absl::StrFormat("[%*d/%d]", width, step - epoch() * steps_per_epoch, steps_per_epoch);
}

std::string Progress::TimeAndLoss() const {
  return absl::StrFormat("\tTime %6.3f (%6.3f)\tData %6.3f (%6.3f)\tLoss %.4e (%.4e)", seconds.now,
                         seconds.mean, data_seconds.now, data_seconds.mean, loss.now, loss.mean);
}

std::string Progress::LineWithAccuracy(const Meter& top1, const Meter& top5) const {
  return absl::StrFormat("Epoch: [%d]%s%s\tAcc@1 %6.2f (%6.2f)\tAcc@5 %6.2f (%6.2f)", epoch(),
                         Position(), TimeAndLoss(), top1.now, top1.mean, top5.now, top5.mean);
}

}  // namespace lockstep
