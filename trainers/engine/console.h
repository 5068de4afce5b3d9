#ifndef LOCKSTEP_TRAINERS_ENGINE_CONSOLE_H_
#define LOCKSTEP_TRAINERS_ENGINE_CONSOLE_H_

#include <string>
#include <vector>

#include "distributed/base/progress_bar.h"
#include "trainers/engine/progress.h"
#include "trainers/engine/task.h"

namespace lockstep {

// Shows training on rank 0's standard output: a progress bar on a terminal, and otherwise the
// task's log lines.
class Console {
 public:
  Console(const RunLength& length, int64_t step, int64_t end)
      : length_(length), bar_("", end, step) {}

  void AfterUpdate(int64_t step);
  // Returns true if lines are being held because nobody reads standard output. Printing them may
  // never end, so the run should first be saved.
  bool is_blocked() const { return !held_.empty(); }
  void Flush();

  // Also warns, once, if the run is held up by its data.
  void Show(const Progress& progress, const Meters::Throughput& throughput,
            const std::string& line);

 private:
  RunLength length_;
  ProgressBar bar_;
  std::string note_;
  std::vector<std::string> held_;
  double starved_seconds_ = 0;
  bool warned_ = false;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_CONSOLE_H_
