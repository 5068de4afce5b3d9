#ifndef LOCKSTEP_DISTRIBUTED_GLOO_BACKEND_H_
#define LOCKSTEP_DISTRIBUTED_GLOO_BACKEND_H_

#include <chrono>
#include <torch/csrc/distributed/c10d/Backend.hpp>

#include "distributed/rendezvous.h"

namespace lockstep {

// Connects the ranks of `meeting` through Gloo. GLOO_SOCKET_IFNAME picks the network interface;
// without it, a job on one machine uses loopback, and any other the host name's address.
c10::intrusive_ptr<c10d::Backend> MakeGlooBackend(const Meeting& meeting,
                                                  std::chrono::milliseconds timeout);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_GLOO_BACKEND_H_
