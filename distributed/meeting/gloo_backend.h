#ifndef LOCKSTEP_DISTRIBUTED_MEETING_GLOO_BACKEND_H_
#define LOCKSTEP_DISTRIBUTED_MEETING_GLOO_BACKEND_H_

#include <chrono>
#include <functional>
#include <string>
#include <torch/csrc/distributed/c10d/Backend.hpp>
#include <torch/csrc/distributed/c10d/Store.hpp>

#include "distributed/base/topology.h"

namespace lockstep {

// Connects the ranks through Gloo. This rank listens at `address`, or on GLOO_SOCKET_IFNAME if set.
c10::intrusive_ptr<c10d::Backend> MakeGlooBackend(
    const c10::intrusive_ptr<c10d::Store>& store, const Topology& topology,
    const std::string& address, std::chrono::milliseconds timeout,
    const std::function<void()>& on_thread_start = [] {});

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_MEETING_GLOO_BACKEND_H_
