// What a log line reports, and the pieces of the original scripts' format for it.

#ifndef LOCKSTEP_TRAINERS_ENGINE_PROGRESS_H_
#define LOCKSTEP_TRAINERS_ENGINE_PROGRESS_H_

#include <cstdint>
#include <string>
#include <vector>

namespace lockstep {

// The last update's value, and the mean over this epoch's so far.
struct Meter {
  double now = 0;
  double mean = 0;
};

// The epoch of the last of `step` finished updates.
inline int64_t EpochOf(int64_t step, int64_t steps_per_epoch) {
  return step == 0 ? 0 : (step - 1) / steps_per_epoch;
}

struct Progress {
  int64_t step = 0;  // Finished updates.
  int64_t steps_per_epoch = 1;
  double rate = 0;
  Meter seconds;
  Meter data_seconds;
  Meter loss;
  std::vector<Meter> statistics;  // The task's own, summed over the ranks.

  int64_t epoch() const { return EpochOf(step, steps_per_epoch); }

  // Such as "[  40/5004]": the updates finished in this epoch.
  std::string Position() const;

  // The Time, Data and Loss fields, each after a tab.
  std::string TimeAndLoss() const;

  // A whole line of main_moco.py or main_lincls.py.
  std::string LineWithAccuracy(const Meter& top1, const Meter& top5) const;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_PROGRESS_H_
