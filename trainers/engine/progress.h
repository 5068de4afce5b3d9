// What the updates measure, and a log line's common fields in the format of PyTorch's examples.

#ifndef LOCKSTEP_TRAINERS_ENGINE_PROGRESS_H_
#define LOCKSTEP_TRAINERS_ENGINE_PROGRESS_H_

#include <ATen/core/Tensor.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace lockstep {

// The last update's value, and the mean over this epoch's so far.
struct Meter {
  double now = 0;
  double mean = 0;
};

// Returns the epoch of the last of `step` finished updates.
inline int64_t EpochOf(int64_t step, int64_t steps_per_epoch) {
  return step == 0 ? 0 : (step - 1) / steps_per_epoch;
}

struct Progress {
  int64_t step = 0;  // Finished updates.
  int64_t steps_per_epoch = 1;
  double lr = 0;
  Meter seconds;
  Meter data_seconds;
  Meter loss;
  std::vector<Meter> statistics;  // The task's own, summed over the ranks.

  int64_t epoch() const { return EpochOf(step, steps_per_epoch); }

  // Returns the updates finished in this epoch, such as "[  40/5004]".
  std::string Position() const;

  // Returns the Time, Data and Loss fields, each after a tab.
  std::string TimeAndLoss() const;
  // Returns the epoch, the position in it, the times and the loss.
  std::string Line() const;
};

// Adds up what the updates measure. The tensors stay on their device until a line is logged.
class Meters {
 public:
  using Clock = std::chrono::steady_clock;

  struct Update {
    at::Tensor values;  // float64: the loss, and then the task's statistics.
    int64_t examples = 0;
    Clock::duration time{};
    Clock::duration data_time{};  // The part of `time` that was spent waiting for data.
  };

  // These cover the updates since the last reading.
  struct Throughput {
    double samples_per_s = 0;
    double data_wait = 0;
    double seconds = 0;
  };

  void StartEpoch() { epoch_ = {}; }
  void Add(const Update& update);
  bool has_unread() const { return unread_.updates > 0; }

  // Fills in the meters of `progress`. The device has waited `idle_seconds` for data since the last
  // reading, which on a GPU can be far less than the host has.
  Throughput Read(Progress& progress, double idle_seconds);

 private:
  struct Totals {
    int64_t updates = 0;
    int64_t examples = 0;
    double seconds = 0;
    double data_seconds = 0;
    at::Tensor weighted_values;
  };

  Update last_;
  Totals epoch_;
  Totals unread_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_PROGRESS_H_
