#include "trainers/cli/allocator.h"

#include <c10/core/CPUAllocator.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <climits>

namespace lockstep {
namespace {

constexpr uintptr_t kAlignment = 64;
constexpr uintptr_t kPage = 4096;
constexpr int kHeapStep = 32 << 20;

// It aligns by itself. posix_memalign leaves slivers beside each block, so that a freed block is
// too small for the next of its size, and the heap grows for many steps.
class HeapAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t size) override {
    if (size == 0) return {nullptr, c10::kCPU};
    char* const block = static_cast<char*>(std::malloc(size + kAlignment));
    TORCH_CHECK_WITH(OutOfMemoryError, block != nullptr, "can't allocate memory: ", size, " bytes");
    AdviseHugePages();
    // The block's start is kept just before the data, so that the data's address alone frees it.
    char* const data = block + kAlignment - reinterpret_cast<uintptr_t>(block) % kAlignment;
    reinterpret_cast<char**>(data)[-1] = block;
    return {data, data, Free, c10::kCPU};
  }

  c10::DeleterFnPtr raw_deleter() const override { return Free; }
  void copy_data(void* to, const void* from, size_t size) const override {
    default_copy_data(to, from, size);
  }

 private:
  static void Free(void* data) {
    if (data != nullptr) std::free(static_cast<char**>(data)[-1]);
  }

  // For the part by which the heap has grown.
  void AdviseHugePages() {
    char* const end = static_cast<char*>(sbrk(0));
    if (end == advised_) return;
    char* const start = advised_.exchange(end);
    const uintptr_t excess = reinterpret_cast<uintptr_t>(start) % kPage;
    if (start < end) madvise(start - excess, end - start + excess, MADV_HUGEPAGE);
  }

  std::atomic<char*> advised_ = static_cast<char*>(sbrk(0));
};

}  // namespace

void KeepFreedMemory() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  mallopt(M_TOP_PAD, kHeapStep);
  c10::SetCPUAllocator(new HeapAllocator);  // Tensors outlive main.
}

}  // namespace lockstep
