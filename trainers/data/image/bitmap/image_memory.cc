#include "trainers/data/image/bitmap/image_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <new>
#include <utility>

#include "distributed/base/cores.h"

namespace lockstep {
namespace {

constexpr size_t kSmallestMapping = 2 << 20;

thread_local DecodeScope* scope = nullptr;
std::mutex mutex;
std::condition_variable released;
size_t in_use = 0;

}  // namespace

size_t LargeImageBudget() {
  static const size_t kBudget = static_cast<size_t>(std::max(4, UsableCores())) * (128 << 20);
  return kBudget;
}

void* AllocatePixels(size_t bytes) {
  if (bytes < kSmallestMapping) return ::operator new(bytes);
  if (bytes >= kLargeImageBytes && scope != nullptr && scope->claimed_ == 0) {
    std::unique_lock lock(mutex);
    released.wait(lock, [&] { return in_use == 0 || in_use + bytes <= LargeImageBudget(); });
    in_use += scope->claimed_ = bytes;
  }
  void* const pixels =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pixels == MAP_FAILED) throw std::bad_alloc();
  madvise(pixels, bytes, MADV_HUGEPAGE);
  return pixels;
}

void FreePixels(void* pixels, size_t bytes) {
  if (bytes < kSmallestMapping) return ::operator delete(pixels);
  munmap(pixels, bytes);
}

DecodeScope::DecodeScope() : outer_(std::exchange(scope, this)) {}

DecodeScope::~DecodeScope() {
  scope = outer_;
  if (claimed_ == 0) return;
  const std::lock_guard lock(mutex);
  in_use -= claimed_;
  released.notify_all();
}

}  // namespace lockstep
