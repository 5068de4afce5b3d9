// Each rank is this program running the current test again, so a test may start only one job.

#ifndef LOCKSTEP_TESTING_SUPPORT_RANKS_H_
#define LOCKSTEP_TESTING_SUPPORT_RANKS_H_

#include <functional>
#include <string>

#include "distributed/launch.h"
#include "distributed/process_group.h"

namespace lockstep {

// Runs `body` on `world_size` real processes, and fails the test if it fails on any of them.
void RunOnRanks(int world_size, const std::function<void(const Rank&)>& body);
void RunOnRanks(int world_size, const std::function<void(ProcessGroup&)>& body);

struct JobOutcome {
  int exit_code;
  std::string errors;  // Standard error.
};

// For jobs that are meant to fail. It takes at least two ranks.
JobOutcome RunJob(int world_size, RankOptions options, const std::function<int(const Rank&)>& body);

}  // namespace lockstep

#endif  // LOCKSTEP_TESTING_SUPPORT_RANKS_H_
