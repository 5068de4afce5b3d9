// Collectives on the tensors of simulated GPUs. Linking this also gives LibTorch's Gloo the
// all-reduce of GPU tensors that its CPU build lacks. Gloo's other collectives are the real ones.

#ifndef LOCKSTEP_TESTING_SIMULATED_GPUS_COLLECTIVES_H_
#define LOCKSTEP_TESTING_SIMULATED_GPUS_COLLECTIVES_H_

#include <chrono>
#include <torch/csrc/distributed/c10d/Backend.hpp>
#include <torch/csrc/distributed/c10d/Store.hpp>

#include "distributed/base/topology.h"

namespace lockstep::simulated {

// Stands in for ProcessGroupNCCL. It takes only contiguous tensors of the GPU that it was connected
// to, and works on a stream of its own, for which wait() makes the current stream wait.
c10::intrusive_ptr<c10d::Backend> MakeNccl(const c10::intrusive_ptr<c10d::Store>& store,
                                           const Topology& topology,
                                           std::chrono::milliseconds timeout);

}  // namespace lockstep::simulated

#endif  // LOCKSTEP_TESTING_SIMULATED_GPUS_COLLECTIVES_H_
