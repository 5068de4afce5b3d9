#ifndef LOCKSTEP_DISTRIBUTED_RENDEZVOUS_H_
#define LOCKSTEP_DISTRIBUTED_RENDEZVOUS_H_

#include <chrono>
#include <torch/csrc/distributed/c10d/Store.hpp>

#include "distributed/base/file_descriptor.h"
#include "distributed/endpoint.h"
#include "distributed/topology.h"

namespace lockstep {

// The ranks have met: they share a store, and know who runs where.
struct Meeting {
  c10::intrusive_ptr<c10d::Store> store;
  Topology topology;  // By host name.
  bool loopback;      // Whether they can reach each other there.
};

// Returns once all ranks have arrived at `endpoint`, or throws after `timeout`. For a TCP
// endpoint, rank 0 serves the store on `listener`; the others pass none. Touches no GPU.
Meeting Rendezvous(const Endpoint& endpoint, int rank, int world_size, FileDescriptor listener,
                   std::chrono::milliseconds timeout);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_RENDEZVOUS_H_
