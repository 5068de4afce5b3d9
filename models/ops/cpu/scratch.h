#ifndef LOCKSTEP_MODELS_OPS_CPU_SCRATCH_H_
#define LOCKSTEP_MODELS_OPS_CPU_SCRATCH_H_

#include <cstddef>
#include <cstdint>

namespace lockstep {

// Gives a thread's work aligned, uninitialised memory that lasts as long as this does. The memory
// stays with the thread, so that it is still in the cache for the next piece of work.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  // Only the thread's newest Scratch may be asked.
  float* Floats(int64_t count);
  uint8_t* Bytes(size_t count) { return reinterpret_cast<uint8_t*>(Floats(count / 4 + 1)); }

 private:
  size_t first_buffer_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_SCRATCH_H_
