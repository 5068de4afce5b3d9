#ifndef LOCKSTEP_TESTING_RANKS_H_
#define LOCKSTEP_TESTING_RANKS_H_

#include <functional>

#include "distributed/process_group.h"

namespace lockstep {

// Runs `body` on `world_size` real processes, and fails the test if it fails on any of them. Each
// rank is this program running the current test again, so call it once in a test.
void RunOnRanks(int world_size, const std::function<void(ProcessGroup&)>& body);

}  // namespace lockstep

#endif  // LOCKSTEP_TESTING_RANKS_H_
