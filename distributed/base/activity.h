// The process's current phase and progress. The watchdog reads them from another thread, to tell a
// slow rank from a stuck one and to say where it is stuck. Any thread may call these functions.

#ifndef LOCKSTEP_DISTRIBUTED_BASE_ACTIVITY_H_
#define LOCKSTEP_DISTRIBUTED_BASE_ACTIVITY_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace lockstep {

struct Status {
  std::string activity = "start-up";
  int64_t step = 0;         // This counts finished updates.
  int64_t progress = 0;     // This rises whenever any work advances.
  int64_t collectives = 0;  // This counts the collectives started.
  std::string collective;   // This describes the last one.
};

// Names a phase of the main thread, such as "forward", for as long as it lives. Its start and its
// end count as progress.
class Activity {
 public:
  explicit Activity(std::string_view name);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

 private:
  std::string outer_;
};

// Work that can outlast the stall timeout must call this as it goes.
void NoteProgress();
void NoteStep(int64_t step);
// `description` must be the same on all ranks that make the same call.
void NoteCollective(std::string_view description);

Status CurrentStatus();

// Calls `observer` whenever an Activity starts, on its thread. Set it before any thread starts.
void ObserveActivities(std::function<void(const Status&)> observer);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_BASE_ACTIVITY_H_
