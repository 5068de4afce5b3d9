// Runs CUDA kernels on the CPU. It defines the names that models/ops/cuda/device.h documents.
//
// Blocks run one after another, and each thread is a fiber that yields at barriers and shuffles.
// The order of blocks and of threads is shuffled at every launch. These faults abort the program
// with a message: two threads that touch a cell of shared memory with no barrier between them, a
// read of a cell that the block never wrote, a barrier or shuffle that some threads skip, and a
// misaligned vector. Overruns are left to ASan. It knows nothing of weak memory ordering, of a
// GPU's resource limits or of speed.

#ifndef LOCKSTEP_TESTING_CUDA_EMULATOR_CUDA_EMULATOR_H_
#define LOCKSTEP_TESTING_CUDA_EMULATOR_CUDA_EMULATOR_H_

#include <cstddef>
#include <cstdint>
#include <functional>

#define LOCKSTEP_KERNEL(threads, blocks)
#define LOCKSTEP_DEVICE inline
#define LOCKSTEP_SHARED static thread_local
#define LOCKSTEP_UNROLL

namespace lockstep::emulator {

// Where the calling thread's current fiber stands.
struct Position {
  int block;
  int thread;
  int64_t phase;        // Rises at every barrier, and as every block starts.
  int64_t block_phase;  // The phase in which this block started.
};
inline constinit thread_local Position position{};

// The latest accesses to one cell of shared memory.
class SharedCell {
 public:
  void Read();
  void Write();

 private:
  static constexpr int kSeveral = -1;

  int64_t write_phase_ = 0;
  int64_t read_phase_ = 0;
  int writer_ = 0;
  int reader_ = 0;
};

[[noreturn]] void Fault(const char* message);
void RunGrid(int64_t blocks, int threads, const std::function<void()>& kernel);
void Barrier();
// Replaces `value` with that of the lane whose number differs by `mask`.
void Exchange(void* value, size_t bytes, int mask);

// How many kernels the calling thread has launched.
int64_t Launches();

}  // namespace lockstep::emulator

namespace lockstep::gpu {

using Half = _Float16;
using BFloat16 = __bf16;

inline int ThreadIndex() { return emulator::position.thread; }
inline int BlockIndex() { return emulator::position.block; }
inline void SyncThreads() { emulator::Barrier(); }

template <typename T>
T ShuffleXor(T value, int mask) {
  emulator::Exchange(&value, sizeof(T), mask);
  return value;
}

template <typename T>
T* RequireAligned(T* pointer) {
  if (reinterpret_cast<uintptr_t>(pointer) % alignof(T) != 0) emulator::Fault("misaligned address");
  return pointer;
}

template <typename T, int kSize>
class SharedArray {
 public:
  T Get(int index) {
    Cell(index).Read();
    return values_[index];
  }
  void Set(int index, const T& value) {
    Cell(index).Write();
    values_[index] = value;
  }

 private:
  emulator::SharedCell& Cell(int index) {
    if (index < 0 || index >= kSize) emulator::Fault("an index lies outside a shared array");
    return cells_[index];
  }

  T values_[kSize]{};
  emulator::SharedCell cells_[kSize];
};

template <typename... Arguments>
void Launch(void (*kernel)(Arguments...), int64_t blocks, int threads, void* /*stream*/,
            const Arguments&... arguments) {
  emulator::RunGrid(blocks, threads, [&] { kernel(arguments...); });
}

}  // namespace lockstep::gpu

#endif  // LOCKSTEP_TESTING_CUDA_EMULATOR_CUDA_EMULATOR_H_
