// Linked into a trainer of a CUDA build, this commits the fault that DRY_FAULT names. The tests use
// it to show that the dry runtime would catch each.

#include <ATen/Context.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/types.h>

#include <cstdio>
#include <cstdlib>

#include "distributed/base/activity.h"
#include "distributed/gpus/recording.h"
#include "models/ops/cuda/add_norm_kernels.h"

namespace lockstep::dry {
namespace {

std::string_view Fault() {
  const char* const fault = std::getenv("DRY_FAULT");
  return fault != nullptr ? fault : "";
}

void CommitInForwardPass() {
  const c10::cuda::CUDAStream stream = c10::cuda::getCurrentCUDAStream();
  if (Fault() == "launch_past_a_limit") {
    // A block takes a whole row, and this one would need 2,048 threads.
    gpu::LaunchAddNorm(gpu::AddNormGrid{.rows = 1, .columns = 8192, .threads = 2048},
                       gpu::AddNormForward{});
  } else if (Fault() == "host_read") {
    std::printf("%f\n", *at::ones({1}, at::kCUDA).const_data_ptr<float>());
  } else if (Fault() == "wait_in_capture" && IsRecording()) {
    stream.synchronize();
  }
}

[[maybe_unused]] const bool kInstalled = [] {
  ObserveActivities([](const Status& status) {
    if (status.activity == "forward") CommitInForwardPass();
  });
  return true;
}();

}  // namespace
}  // namespace lockstep::dry

// The program's own calls come here, and not to LibTorch's function of this name.
void at::Context::setSDPUseCuDNN(bool allowed) {
  enabled_cudnnSDP = allowed || lockstep::dry::Fault() == "cudnn_attention";
}
