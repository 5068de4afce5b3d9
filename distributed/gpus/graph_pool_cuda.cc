#include "distributed/gpus/graph_pool_cuda.h"

#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>
#include <c10/util/ScopeExit.h>

namespace lockstep {
namespace {

namespace allocator = c10::cuda::CUDACachingAllocator;

// The loader's threads pin memory and NCCL's watchdog queries events, which would break a capture
// in the global mode.
constexpr cudaStreamCaptureMode kCaptureMode = cudaStreamCaptureModeThreadLocal;

class CudaGraph final : public Graph {
 public:
  explicit CudaGraph(at::cuda::MempoolId_t pool) { graph_.capture_begin(pool, kCaptureMode); }

  void EndCapture() {
    // LibTorch warns of an empty graph, which two collectives in a row leave between them.
    struct Silence final : c10::WarningHandler {
      void process(const c10::Warning& /*warning*/) override {}
    } silence;
    const c10::WarningUtils::WarningHandlerGuard silenced(&silence);

    const bool is_valid = ReplaceInvalidCapture();
    graph_.capture_end();
    TORCH_CHECK(is_valid, "CUDA invalidated the capture");
    C10_CUDA_CHECK(cudaGraphGetNodes(graph_.raw_cuda_graph(), nullptr, &nodes_));
    if (nodes_ > 0) graph_.instantiate();
  }

  void Replay() override {
    if (nodes_ > 0) graph_.replay();
  }

 private:
  // Returns whether the capture was valid. On an invalid one, capture_end would throw before it
  // told the allocator and the generator that the capture is over, so it gets an empty one.
  static bool ReplaceInvalidCapture() {
    const c10::cuda::CUDAStream stream = c10::cuda::getCurrentCUDAStream();
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    C10_CUDA_CHECK(cudaStreamIsCapturing(stream, &status));
    if (status == cudaStreamCaptureStatusActive) return true;

    cudaGraph_t none = nullptr;
    C10_CUDA_IGNORE_ERROR(cudaStreamEndCapture(stream, &none));
    C10_CUDA_CLEAR_ERROR();
    C10_CUDA_CHECK(cudaStreamBeginCapture(stream, kCaptureMode));
    return false;
  }

  at::cuda::CUDAGraph graph_{/*keep_graph=*/true};
  size_t nodes_ = 0;
};

class CudaGraphPool final : public GraphPool {
 public:
  // The allocator cannot move cached memory into a pool or out of it, so that goes back to CUDA.
  CudaGraphPool() { allocator::emptyCache(); }
  ~CudaGraphPool() override {
    // After a fault of the GPU this would throw again, and hide the first error.
    if (std::uncaught_exceptions() == 0) allocator::emptyCache();
  }

  void BeginCapture() override { capturing_ = std::make_unique<CudaGraph>(id_); }

  std::unique_ptr<Graph> EndCapture() override {
    std::unique_ptr<CudaGraph> graph = std::move(capturing_);
    graph->EndCapture();
    return graph;
  }

  void Lend(const std::function<void()>& work) override {
    const c10::cuda::CUDAStream ours = c10::cuda::getCurrentCUDAStream();
    allocator::beginAllocateToPool(ours.device_index(), id_,
                                   [ours](cudaStream_t stream) { return stream == ours.stream(); });
    const auto end = c10::make_scope_exit([&] {
      allocator::endAllocateToPool(ours.device_index(), id_);
      allocator::releasePool(ours.device_index(), id_);
    });
    work();
  }

  bool HasRoomToGrow() const override {
    size_t held = 0, free = 0, total = 0;
    for (const allocator::SegmentInfo& segment : allocator::snapshot(id_).segments)
      held += segment.total_size;
    C10_CUDA_CHECK(cudaMemGetInfo(&free, &total));
    return free >= 2 * held;
  }

  std::set<size_t> LiveTensors() const override {
    std::set<size_t> addresses;
    for (const allocator::SegmentInfo& segment : allocator::snapshot(id_).segments) {
      size_t address = segment.address;
      for (const allocator::BlockInfo& block : segment.blocks) {
        if (block.allocated) addresses.insert(address);
        address += block.size;
      }
    }
    return addresses;
  }

 private:
  at::cuda::MempoolId_t id_ = at::cuda::graph_pool_handle();
  std::unique_ptr<CudaGraph> capturing_;
};

}  // namespace

std::unique_ptr<GraphPool> MakeCudaGraphPool() { return std::make_unique<CudaGraphPool>(); }

}  // namespace lockstep
