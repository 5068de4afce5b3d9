#include "distributed/gpus/upload.h"

#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <torch/types.h>

#include <map>

namespace lockstep {

at::Tensor StagingBytes(int64_t count, c10::Device device) {
  return at::empty({count}, at::dtype(at::kByte).pinned_memory(!device.is_cpu()));
}

at::Tensor Upload(const at::Tensor& host, c10::Device device) {
  if (device.is_cpu() || host.numel() == 0) return host.to(device);
  const c10::impl::VirtualGuardImpl streams(device.type());
  // The side stream is reused, because the allocator keeps a separate pool for each stream.
  thread_local std::map<c10::DeviceIndex, c10::Stream> sides;
  if (!sides.contains(device.index())) {
    sides.emplace(device.index(), streams.getStreamFromGlobalPool(device, /*isHighPriority=*/true));
  }
  const c10::Stream side = sides.at(device.index());
  const c10::Stream main = streams.getStream(device);
  at::Tensor copy;
  {
    const c10::StreamGuard on_side(side);
    copy =
        host.pin_memory().to(device, /*non_blocking=*/true);  // Pins only what is not yet pinned.
  }
  c10::Event copied(device.type());
  copied.record(side);
  copied.block(main);
  copy.record_stream(main);
  return copy;
}

at::Tensor Upload(const std::vector<int64_t>& values, c10::Device device) {
  return Upload(at::tensor(values), device);
}

std::vector<at::Tensor> UploadTogether(const std::vector<std::vector<int64_t>>& lists,
                                       c10::Device device) {
  std::vector<int64_t> values, sizes;
  for (const std::vector<int64_t>& list : lists) {
    values.insert(values.end(), list.begin(), list.end());
    sizes.push_back(std::ssize(list));
  }
  return Upload(values, device).split_with_sizes(sizes);
}

}  // namespace lockstep
