#ifndef LOCKSTEP_DISTRIBUTED_GPUS_GRAPH_POOL_CUDA_H_
#define LOCKSTEP_DISTRIBUTED_GPUS_GRAPH_POOL_CUDA_H_

#include <memory>

#include "distributed/gpus/graph_pool.h"

namespace lockstep {

// Returns a pool on the current device, whose graphs are at::cuda::CUDAGraph.
std::unique_ptr<GraphPool> MakeCudaGraphPool();

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_GPUS_GRAPH_POOL_CUDA_H_
