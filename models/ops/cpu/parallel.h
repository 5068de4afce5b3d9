#ifndef LOCKSTEP_MODELS_OPS_CPU_PARALLEL_H_
#define LOCKSTEP_MODELS_OPS_CPU_PARALLEL_H_

#include <cstdint>
#include <functional>

namespace lockstep {

// Calls work(i) for each i below `count`, on LibTorch's compute threads. The first exception
// ends the loop and is thrown to the caller.
// at::parallel_for is inline OpenMP, and would need a second runtime beside a wheel's own.
void ParallelFor(int64_t count, const std::function<void(int64_t)>& work);

// Does the same for runs of `size` numbers, of which the last may be shorter: work(first, count).
void ParallelForChunks(int64_t count, int64_t size,
                       const std::function<void(int64_t, int64_t)>& work);

// Elementwise work takes chunks of about this many elements.
inline constexpr int64_t kChunkElements = 1 << 15;

// Returns how many threads ParallelFor would use here.
int FreeThreads();

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_PARALLEL_H_
