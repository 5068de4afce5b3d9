#include "testing/dry_cuda/memory.h"

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>

#include "testing/dry_cuda/capture.h"
#include "testing/dry_cuda/census.h"
#include "testing/dry_cuda/devices.h"

namespace lockstep::dry {
namespace {

constexpr size_t kLargestKeptUpload = 16384;
constexpr int32_t kSmallestFloatBits = 1 << 23;  // The bits of a normal float32 are at least this.
constexpr size_t kPageBytes = 4096;

struct Block {
  size_t bytes;
  cudaMemoryType type;
  int device = CurrentDevice();
};

struct Memory {
  std::map<const char*, Block> blocks;
  std::map<const int32_t*, int32_t> uploads;
  size_t free_bytes = Properties().totalGlobalMem;
};

Memory& TheMemory() {
  static auto& memory = *new Memory;
  return memory;
}

Block BlockAt(const void* pointer) {
  const auto& blocks = TheMemory().blocks;
  const auto* const address = static_cast<const char*>(pointer);
  if (auto after = blocks.upper_bound(address); after != blocks.begin()) {
    const auto& [start, block] = *--after;
    if (address < start + block.bytes) return block;
  }
  return {0, cudaMemoryTypeUnregistered};
}

bool IsOnDevice(const void* pointer) { return BlockAt(pointer).type == cudaMemoryTypeDevice; }

}  // namespace

void ForgetUploads() { TheMemory().uploads.clear(); }

void CopyBytes(void* to, const void* from, size_t bytes) {
  const bool to_device = IsOnDevice(to), from_device = IsOnDevice(from);
  if (!to_device && !from_device) {
    std::memcpy(to, from, bytes);
    return;
  }
  if (!to_device) std::memset(to, bytes == 1 ? 1 : 0, bytes);
  if (bytes > kLargestKeptUpload || bytes % sizeof(int32_t) != 0) return;

  auto& uploads = TheMemory().uploads;
  for (size_t i = 0; i < bytes / sizeof(int32_t); ++i) {
    const int32_t* const source = static_cast<const int32_t*>(from) + i;
    int32_t* const target = static_cast<int32_t*>(to) + i;
    const int32_t word = !from_device ? *source : uploads.contains(source) ? uploads[source] : 0;
    if (!to_device) {
      *target = word;
    } else if (word > 0 && word < kSmallestFloatBits) {
      uploads[target] = word;
    } else {
      uploads.erase(target);
    }
  }
}

extern "C" {

cudaError_t cudaMalloc(void** ptr, size_t size) {
  const auto lock = Lock();
  UseDevice();
  if (const cudaError_t error = CheckUnsafeCall(__func__)) return error;
  if (size > TheMemory().free_bytes) return Fail(cudaErrorMemoryAllocation);
  *ptr = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  TheMemory().blocks.emplace(static_cast<char*>(*ptr), Block{size, cudaMemoryTypeDevice});
  TheMemory().free_bytes -= size;
  CountReservedBytes(static_cast<int64_t>(size));
  return cudaSuccess;
}

cudaError_t cudaFree(void* ptr) {
  const auto lock = Lock();
  if (const cudaError_t error = CheckUnsafeCall(__func__)) return error;
  if (const auto entry = TheMemory().blocks.extract(static_cast<char*>(ptr))) {
    const size_t bytes = entry.mapped().bytes;
    munmap(ptr, bytes);
    TheMemory().free_bytes += bytes;
    CountReservedBytes(-static_cast<int64_t>(bytes));
  }
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  const auto lock = Lock();
  *total = Properties().totalGlobalMem;
  return Give(free, TheMemory().free_bytes);
}

cudaError_t cudaHostAlloc(void** host, size_t size, unsigned /*flags*/) {
  const auto lock = Lock();
  UseDevice();
  if (const cudaError_t error = CheckUnsafeCall(__func__)) return error;
  *host = std::aligned_alloc(kPageBytes, (size + kPageBytes - 1) / kPageBytes * kPageBytes);
  TheMemory().blocks.emplace(static_cast<char*>(*host), Block{size, cudaMemoryTypeHost});
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* ptr) {
  const auto lock = Lock();
  if (const cudaError_t error = CheckUnsafeCall(__func__)) return error;
  TheMemory().blocks.erase(static_cast<char*>(ptr));
  std::free(ptr);
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* ptr) {
  const auto lock = Lock();
  const Block block = BlockAt(ptr);
  return Give(attributes, {.type = block.type, .device = block.device});
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  const auto lock = Lock();
  if (BlockAt(dst).type == cudaMemoryTypeUnregistered ||
      BlockAt(src).type == cudaMemoryTypeUnregistered) {
    if (const cudaError_t error = CheckNotCapturing(stream, "a copy of pageable memory"))
      return error;
  }
  if (const cudaError_t error = Enqueue(stream, __func__)) return error;
  if (!IsOnDevice(dst)) CountRead();
  CopyBytes(dst, src, count);
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void* dst, const void* src, size_t count, cudaMemcpyKind kind) {
  const cudaError_t error = cudaMemcpyAsync(dst, src, count, kind, nullptr);
  return error != cudaSuccess ? error : cudaStreamSynchronize(nullptr);
}

cudaError_t cudaMemsetAsync(void* /*pointer*/, int /*value*/, size_t /*bytes*/,
                            cudaStream_t stream) {
  return Enqueue(stream, __func__);
}

}  // extern "C"
}  // namespace lockstep::dry
