#ifndef LOCKSTEP_DISTRIBUTED_FAULTS_ROSTER_H_
#define LOCKSTEP_DISTRIBUTED_FAULTS_ROSTER_H_

#include <string>
#include <vector>

#include "distributed/base/file_descriptor.h"
#include "distributed/faults/lifeline.h"

namespace lockstep {

// The ranks of a job, as a roll call found them, with the connections that the watchdog keeps.
struct Roster {
  std::string attempt;             // This is the random id.
  std::vector<std::string> hosts;  // The index is the rank.
  int core_sharers = 1;            // This many ranks have this rank's host and affinity mask.
  // Other ranks reach this one at this address. It is on the interface by which this rank reached
  // rank 0, or on loopback if all are on one machine.
  std::string address = "127.0.0.1";
  std::vector<Lifeline> lifelines;  // Rank 0 has one per peer, by rank. Others have one, to rank 0.
  FileDescriptor listener;          // This is rank 0's listening socket.
};

// Tells each pending connection at the listening socket that the job already has all its ranks.
void Reject(const Roster& roster);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_FAULTS_ROSTER_H_
