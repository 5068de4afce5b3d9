#include "distributed/gpus/gpus.h"

namespace lockstep {

// The symbol is weak, so that a CUDA build, or a test with simulated GPUs, can link its own.
[[gnu::weak]] Gpus& SystemGpus() {
  static Gpus none;
  return none;
}

}  // namespace lockstep
