// CUDA graphs, as each kind of GPU supplies them. recording.h is the way to use them.

#ifndef LOCKSTEP_DISTRIBUTED_GPUS_GRAPH_POOL_H_
#define LOCKSTEP_DISTRIBUTED_GPUS_GRAPH_POOL_H_

#include <functional>
#include <memory>
#include <set>

namespace lockstep {

// Captured launches. A replay repeats their addresses, shapes and host scalars, runs no host code,
// and draws random numbers from the device's generator as it then stands.
class Graph {
 public:
  virtual ~Graph() = default;
  virtual void Replay() = 0;
};

// Captures graphs that share their memory, on the current stream, which must not be the default
// one. A replay may overwrite any tensor in the pool that was allocated after its capture.
// Destroy a pool's graphs together: a later LibTorch frees cuBLAS's workspace with any one of them.
class GraphPool {
 public:
  virtual ~GraphPool() = default;

  // Until EndCapture, this thread's launches go into a graph and do not run. The thread must not
  // wait for the device, upload, reseed or communicate.
  virtual void BeginCapture() = 0;
  // Throws if the capture broke a rule. The stream can then be used again, but this pool cannot.
  virtual std::unique_ptr<Graph> EndCapture() = 0;

  // Runs `work` eagerly with its tensors in the pool, so that it needs no memory beside the
  // graphs'. One of the pool's graphs must be alive.
  virtual void Lend(const std::function<void()>& work) = 0;
  // Returns false if the device is too full for work with larger tensors. The pool gives no memory
  // back while it has graphs, not even to prevent an allocation from failing.
  virtual bool HasRoomToGrow() const = 0;
  // Returns the addresses of the tensors that are in the pool now.
  virtual std::set<size_t> LiveTensors() const = 0;
};

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_GPUS_GRAPH_POOL_H_
