#ifndef LOCKSTEP_DISTRIBUTED_MEETING_RENDEZVOUS_H_
#define LOCKSTEP_DISTRIBUTED_MEETING_RENDEZVOUS_H_

#include <torch/csrc/distributed/c10d/Store.hpp>

#include "distributed/base/file_descriptor.h"
#include "distributed/base/topology.h"
#include "distributed/meeting/roll_call.h"

namespace lockstep {

// After the rendezvous, the ranks share a store and know each other's hosts.
struct Meeting {
  c10::intrusive_ptr<c10d::Store> store;  // It holds no key of an earlier attempt.
  Topology topology;                      // Nodes are told apart by host name.
  Roster roster;
};

// Opens the store at the request's endpoint, and waits for all ranks to join. The rank that is
// given a `listener` serves the store on it. No GPU is touched.
Meeting Rendezvous(const JoinRequest& request, FileDescriptor listener);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_MEETING_RENDEZVOUS_H_
