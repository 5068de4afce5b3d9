#include "testing/simulated_gpus/memory.h"

#include <ATen/EmptyTensor.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/impl/alloc_cpu.h>

#include <atomic>
#include <cstring>
#include <set>

#include "testing/simulated_gpus/devices.h"
#include "testing/simulated_gpus/graphs.h"

namespace lockstep::simulated {
namespace {

constexpr uintptr_t kUnreadable = uintptr_t{1} << 62;  // Set in every device address.

struct Block {
  void* host;
  int64_t bytes;
  StreamId owner;
  std::set<StreamId> recorded;
  History history;
  bool allocated_in_capture = IsCapturing();
};

struct Memory {
  struct Usage {
    int64_t bytes = 0;
    int64_t peak = 0;
  };

  std::mutex mutex;
  std::map<int, Usage> devices;
  std::set<const void*> pinned;
  std::atomic<bool> freed_in_use = false;
};

Memory& TheMemory() {
  static auto* const memory = new Memory;  // Tensors may outlive any static object.
  return *memory;
}

void FreeBlock(void* context) {
  const std::unique_ptr<Block> block(static_cast<Block*>(context));
  Ticks& uses = block->history.reads_and_write;
  std::erase_if(uses, [&](const auto& use) { return block->recorded.contains(use.first); });
  if (AllStreams().Unfinished(block->owner, uses)) TheMemory().freed_in_use = true;
  c10::free_cpu(block->host);
  const std::lock_guard lock(TheMemory().mutex);
  TheMemory().devices[block->owner.device].bytes -= block->bytes;
}

Block& BlockOf(const c10::DataPtr& memory) {
  Block* const block = memory.cast_context<Block>(FreeBlock);
  TORCH_CHECK(block != nullptr, "a GPU tensor's memory is not a simulated GPU's");
  return *block;
}

void Reserve(int device, int64_t bytes) {
  Memory& memory = TheMemory();
  const std::lock_guard lock(memory.mutex);
  Memory::Usage& usage = memory.devices[device];
  usage.bytes += bytes;
  usage.peak = std::max(usage.peak, usage.bytes);
}

struct OfDevice final : c10::Allocator {
  c10::DataPtr allocate(size_t bytes) override {
    const c10::Device device = CurrentDevice();
    UseDevice(device);
    Reserve(device.index(), bytes);
    auto* const block =
        new Block{c10::alloc_cpu(bytes), static_cast<int64_t>(bytes), IdOf(CurrentStream(device))};
    // The stream's earlier work may still be using this memory for its previous tenant.
    AllStreams().Use(block->owner, block->history, /*writes=*/true);
    if (bytes == 0) return {nullptr, block, FreeBlock, device};
    std::memset(block->host, 0xff, bytes);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return {reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(block->host) | kUnreadable), block,
            FreeBlock, device};
  }
  void copy_data(void* /*to*/, const void* /*from*/, size_t /*bytes*/) const override {
    TORCH_CHECK(false, "lazy clones are not simulated");
  }
};

void FreePinned(void* block) {
  const std::lock_guard lock(TheMemory().mutex);
  TheMemory().pinned.erase(block);
  c10::free_cpu(block);
}

struct Pinned final : c10::Allocator {
  c10::DataPtr allocate(size_t bytes) override {
    UseDevice(CurrentDevice());  // Pinning needs a context, which is how many stray ones arise.
    void* const block = c10::alloc_cpu(bytes);
    const std::lock_guard lock(TheMemory().mutex);
    TheMemory().pinned.insert(block);
    return {block, block, FreePinned, c10::kCPU};
  }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
};

}  // namespace

c10::Allocator& DeviceAllocator() {
  static auto* const allocator = new OfDevice;
  return *allocator;
}

int64_t PeakBytes(int index) {
  const std::lock_guard lock(TheMemory().mutex);
  return TheMemory().devices[index].peak;
}

void ResetPeakBytes(int index) {
  const std::lock_guard lock(TheMemory().mutex);
  Memory::Usage& usage = TheMemory().devices[index];
  usage.peak = usage.bytes;
}

c10::Allocator& PinnedAllocator() {
  static auto* const allocator = new Pinned;
  return *allocator;
}

bool IsPinned(const void* block) {
  const std::lock_guard lock(TheMemory().mutex);
  return TheMemory().pinned.contains(block);
}

at::Tensor OnHost(const at::Tensor& tensor) {
  const Block& block = BlockOf(tensor.storage().data_ptr());
  c10::Storage storage(c10::Storage::use_byte_size_t(), block.bytes,
                       c10::DataPtr(block.host, c10::kCPU), c10::GetCPUAllocator(),
                       /*resizable=*/true);
  at::Tensor alias = at::detail::make_tensor<c10::TensorImpl>(
      std::move(storage), c10::DispatchKeySet(c10::DispatchKey::CPU), tensor.dtype());
  alias.unsafeGetTensorImpl()->set_sizes_and_strides(tensor.sizes(), tensor.strides(),
                                                     tensor.storage_offset());
  return alias;
}

std::span<std::byte> BytesOnHost(const at::Tensor& tensor) {
  const Block& block = BlockOf(tensor.storage().data_ptr());
  return {static_cast<std::byte*>(block.host), static_cast<size_t>(block.bytes)};
}

bool WasAllocatedInCapture(const at::Tensor& tensor) {
  return BlockOf(tensor.storage().data_ptr()).allocated_in_capture;
}

at::Tensor OnDevice(const at::Tensor& host, c10::Device device) {
  const c10::DeviceGuard guard(device);
  at::Tensor copy = at::detail::empty_strided_generic(
      host.sizes(), host.strides(), &DeviceAllocator(), c10::DispatchKeySet(c10::DispatchKey::CUDA),
      host.scalar_type());
  const Block& block = BlockOf(copy.storage().data_ptr());
  if (block.bytes > 0) std::memcpy(block.host, host.const_data_ptr(), block.bytes);
  return copy;
}

void NoteUse(const at::Tensor& tensor, const c10::Stream& stream, bool writes,
             std::string_view user) {
  TORCH_CHECK(!TheMemory().freed_in_use.exchange(false),
              "a tensor was freed while another stream may still use it; record_stream is missing");
  const auto rival =
      AllStreams().Use(IdOf(stream), BlockOf(tensor.storage().data_ptr()).history, writes);
  TORCH_CHECK(!rival, user, writes ? " writes" : " reads", " a tensor on stream ", stream.id(),
              ", which no event orders after its use on stream ", rival->number);
}

void RecordStream(const c10::DataPtr& memory, const c10::Stream& stream) {
  const std::lock_guard lock(TheMemory().mutex);
  BlockOf(memory).recorded.insert(IdOf(stream));
}

}  // namespace lockstep::simulated
