#include "models/ops/cpu/parallel.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <atomic>
#include <exception>

// GCC compiles `#pragma omp parallel` to this call, which every OpenMP runtime of LibTorch has.
extern "C" void GOMP_parallel(void (*body)(void*), void* data, unsigned threads, unsigned flags);
namespace lockstep {
namespace {

struct Loop {
  int64_t count;
  const std::function<void(int64_t)>& work;
  std::atomic<int64_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
};

void TakeTurns(void* data) {
  Loop& loop = *static_cast<Loop*>(data);
  try {
    for (int64_t i = 0; (i = loop.next++) < loop.count;) loop.work(i);
  } catch (...) {  // An exception must not unwind through OpenMP.
    loop.next = loop.count;
    if (!loop.failed.test_and_set()) loop.failure = std::current_exception();
  }
}

}  // namespace

int FreeThreads() { return at::in_parallel_region() ? 1 : at::get_num_threads(); }

void ParallelFor(int64_t count, const std::function<void(int64_t)>& work) {
  Loop loop{count, work};
  const int threads = FreeThreads();
  if (count < 2 || threads < 2) {
    TakeTurns(&loop);
  } else {
    GOMP_parallel(TakeTurns, &loop, threads, 0);
  }
  if (loop.failure) std::rethrow_exception(loop.failure);
}

void ParallelForChunks(int64_t count, int64_t size,
                       const std::function<void(int64_t, int64_t)>& work) {
  ParallelFor((count + size - 1) / size,
              [&](int64_t i) { work(i * size, std::min(size, count - i * size)); });
}

}  // namespace lockstep
