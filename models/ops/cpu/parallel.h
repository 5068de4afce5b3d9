#ifndef LOCKSTEP_MODELS_OPS_CPU_PARALLEL_H_
#define LOCKSTEP_MODELS_OPS_CPU_PARALLEL_H_

#include <cstdint>
#include <functional>

namespace lockstep {

// Calls work(i) for each i below `count`, on LibTorch's compute threads. The first exception
// ends the loop and is thrown to the caller.
// at::parallel_for is inline OpenMP, and would need a second runtime beside a wheel's own.
void ParallelFor(int64_t count, const std::function<void(int64_t)>& work);

// Returns how many threads ParallelFor would use here.
int FreeThreads();

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_PARALLEL_H_
