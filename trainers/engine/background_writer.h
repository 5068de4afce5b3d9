#ifndef LOCKSTEP_TRAINERS_ENGINE_BACKGROUND_WRITER_H_
#define LOCKSTEP_TRAINERS_ENGINE_BACKGROUND_WRITER_H_

#include <functional>
#include <thread>

#include "distributed/launch.h"

namespace lockstep {

// Writes files on a thread of its own, so that training goes on. A write that throws ends the job
// at once, through the watchdog.
class BackgroundWriter {
 public:
  explicit BackgroundWriter(const Rank& rank) : rank_(rank) {}

  // Waits for the write before it. `write` must own all that it reads.
  void Start(std::function<void()> write);
  void Wait();

 private:
  const Rank& rank_;
  std::jthread thread_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_BACKGROUND_WRITER_H_
