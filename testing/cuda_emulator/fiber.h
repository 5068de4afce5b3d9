#ifndef LOCKSTEP_TESTING_CUDA_EMULATOR_FIBER_H_
#define LOCKSTEP_TESTING_CUDA_EMULATOR_FIBER_H_

#include <cstddef>
#include <memory>

namespace lockstep::emulator {

// A function with a stack of its own, which runs from a switch to it until it switches to another.
// swapcontext would serve, but its system call makes a switch some twenty times as slow.
class Fiber {
 public:
  // Stands for the thread's own stack, so that a fiber can switch back to it.
  Fiber() = default;
  // `body` must neither return nor throw.
  explicit Fiber(void (*body)());

  // This must be the running fiber, and `next` another.
  void SwitchTo(Fiber& next);

 private:
  std::unique_ptr<std::byte[]> stack_;
  void* saved_registers_ = nullptr;
};

}  // namespace lockstep::emulator

#endif  // LOCKSTEP_TESTING_CUDA_EMULATOR_FIBER_H_
