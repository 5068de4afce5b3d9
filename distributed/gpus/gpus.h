#ifndef LOCKSTEP_DISTRIBUTED_GPUS_GPUS_H_
#define LOCKSTEP_DISTRIBUTED_GPUS_GPUS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <torch/csrc/distributed/c10d/Backend.hpp>
#include <torch/csrc/distributed/c10d/Store.hpp>

#include "distributed/base/topology.h"
#include "distributed/gpus/graph_pool.h"

namespace lockstep {

// The CUDA calls that Lockstep makes directly. Everything else goes through LibTorch's
// device-agnostic interfaces. Devices are numbered as CUDA_VISIBLE_DEVICES shows them, and only
// Select creates a context. This base class is the implementation for a build without CUDA.
class Gpus {
 public:
  virtual ~Gpus() = default;

  virtual bool built_in() const { return false; }
  virtual int Count() { return 0; }

  // Sets the calling thread's current device. Every new thread starts on device 0.
  virtual void Select(int /*index*/) { Missing(); }
  virtual bool HasContext(int /*index*/) { Missing(); }
  // Returns the GPU's UUID, which is the same however each process numbers its GPUs.
  virtual std::string Identity(int /*index*/) { Missing(); }
  virtual std::string Name(int /*index*/) { Missing(); }
  // Returns the major version, such as 8 for Ampere, which brought bf16 and FlashAttention.
  virtual int ComputeCapability(int /*index*/) { Missing(); }
  // Returns the peak memory of this process's tensors, as torch.cuda.max_memory_allocated does.
  virtual int64_t PeakBytes(int /*index*/) { Missing(); }
  virtual void ResetPeakBytes(int /*index*/) { Missing(); }

  // The pool is on the current device. Its graphs must be destroyed before it is.
  virtual std::unique_ptr<GraphPool> MakeGraphPool() { Missing(); }

  // The back end that this returns is not yet connected.
  virtual c10::intrusive_ptr<c10d::Backend> MakeNccl(
      const c10::intrusive_ptr<c10d::Store>& /*store*/, const Topology& /*topology*/,
      std::chrono::milliseconds /*timeout*/) {
    Missing();
  }

 private:
  [[noreturn]] static void Missing() { throw std::logic_error("this build has no CUDA"); }
};

Gpus& SystemGpus();

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_GPUS_GPUS_H_
