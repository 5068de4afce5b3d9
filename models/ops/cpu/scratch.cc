#include "models/ops/cpu/scratch.h"

#include <hwy/aligned_allocator.h>

#include <new>
#include <vector>

namespace lockstep {
namespace {

struct Buffer {
  hwy::AlignedFreeUniquePtr<float[]> data;
  int64_t size = 0;
};

thread_local std::vector<Buffer> buffers;
thread_local size_t taken = 0;

}  // namespace

Scratch::Scratch() : first_buffer_(taken) {}

Scratch::~Scratch() { taken = first_buffer_; }

float* Scratch::Floats(int64_t count) {
  if (taken == buffers.size()) buffers.emplace_back();
  Buffer& buffer = buffers[taken++];
  if (buffer.size < count) {
    auto data = hwy::AllocateAligned<float>(count);
    if (!data) throw std::bad_alloc();
    buffer = {std::move(data), count};
  }
  return buffer.data.get();
}

}  // namespace lockstep
