// Counts what a process asks of its dry GPUs. If DRY_CENSUS names a folder, the counts go to
// PID.json there at exit, and testing/support/dry_gpus.py reads them.

#ifndef LOCKSTEP_TESTING_DRY_CUDA_CENSUS_H_
#define LOCKSTEP_TESTING_DRY_CUDA_CENSUS_H_

#include <cstdint>
#include <string_view>

namespace lockstep::dry {

// A launch is a kernel, a copy, a graph or a call of cuBLAS, cuDNN or NCCL that the host queues.
// One that goes into a graph is counted only under its name.
void CountLaunch(std::string_view name, bool is_captured);
void CountWait();
// The counts so far are kept at each read, so that the span between two can be measured.
void CountRead();
void CountReservedBytes(int64_t change);

}  // namespace lockstep::dry

#endif  // LOCKSTEP_TESTING_DRY_CUDA_CENSUS_H_
