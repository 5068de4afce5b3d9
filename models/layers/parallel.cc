#include "models/layers/parallel.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <atomic>

// What GCC compiles `#pragma omp parallel` to. Every runtime that LibTorch is built with has it.
extern "C" void GOMP_parallel(void (*body)(void*), void* data, unsigned threads, unsigned flags);
namespace lockstep {
namespace {

struct Loop {
  int64_t count;
  const std::function<void(int64_t)>& work;
  std::atomic<int64_t> next = 0;
};

void TakeTurns(void* data) {
  Loop& loop = *static_cast<Loop*>(data);
  for (int64_t i = 0; (i = loop.next++) < loop.count;) loop.work(i);
}

}  // namespace

void ParallelFor(int64_t count, const std::function<void(int64_t)>& work) {
  Loop loop{count, work};
  const int threads = at::get_num_threads();
  if (count < 2 || threads < 2 || at::in_parallel_region()) return TakeTurns(&loop);
  GOMP_parallel(TakeTurns, &loop, threads, 0);
}

}  // namespace lockstep
