// Linked into a trainer on simulated GPUs, this commits the fault that SIMULATED_FAULT names, in
// every forward pass or every capture. The tests use it to show that each would be caught.

#include <c10/core/StreamGuard.h>
#include <torch/types.h>

#include <thread>

#include "distributed/base/activity.h"
#include "testing/simulated_gpus/devices.h"
#include "testing/simulated_gpus/graphs.h"

namespace lockstep::simulated {
namespace {

void IllegalAccess() { TORCH_CHECK(false, "CUDA error: an illegal memory access was encountered"); }

void Commit(std::string_view fault) {
  const at::Tensor x = at::ones({2}, CurrentDevice());
  if (fault == "wrong_gpu") {
    x.add_(at::ones({2}, c10::Device(c10::kCUDA, 0)));
  } else if (fault == "stray_context") {
    at::ones({2}, c10::Device(c10::kCUDA, 0)).neg_();
  } else if (fault == "missing_wait") {
    const c10::StreamGuard guard(NewStream(x.device()));
    x.neg_();
  } else if (fault == "read_back") {
    x.sum().item();
  } else if (fault == "bad_kernel") {
    // As on a real GPU, the error comes back when the unwinding stack frees memory.
    const c10::DataPtr memory(
        nullptr, &fault, [](void* /*context*/) { IllegalAccess(); }, c10::kCPU);
    IllegalAccess();
  } else if (fault == "nccl_thread") {
    std::thread([] { TORCH_CHECK(false, "NCCL error: remote process exited"); }).join();
  }
}

// Only the last GPU has these, so that the other ranks must be told.
void CommitInCapture(std::string_view fault, std::string_view activity) {
  if (CurrentDevice().index() != DeviceCount() - 1) return;
  if (fault == "stale_input") KeepStaleImages();
  // By then the reducer expects gradients, and the weights' copies count as fresh.
  if (fault == "wait_in_capture" && activity == "backward")
    CurrentStream(CurrentDevice()).synchronize();
}

[[maybe_unused]] const bool kInstalled = [] {
  const char* const fault = std::getenv("SIMULATED_FAULT");
  if (fault == nullptr) return false;
  ObserveActivities([fault](const Status& status) {
    if (status.activity == "forward") Commit(fault);
    if (IsCapturing()) CommitInCapture(fault, status.activity);
  });
  return true;
}();

}  // namespace
}  // namespace lockstep::simulated
