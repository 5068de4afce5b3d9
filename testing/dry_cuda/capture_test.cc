// Each rule of capture, through CUDA's own calls. The test links the dry runtime directly.

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <thread>

namespace lockstep::dry {
namespace {

class CaptureTest : public testing::Test {
 protected:
  CaptureTest() {
    for (cudaStream_t* stream : {&origin_, &other_}) cudaStreamCreateWithFlags(stream, 0);
    cudaEventCreate(&event_);
    cudaMalloc(&memory_, 64);
  }

  void Begin(cudaStreamCaptureMode mode = cudaStreamCaptureModeThreadLocal) {
    ASSERT_EQ(cudaStreamBeginCapture(origin_, mode), cudaSuccess);
  }
  cudaError_t End() { return cudaStreamEndCapture(origin_, &graph_); }
  cudaError_t Launch(cudaStream_t stream) { return cudaMemsetAsync(memory_, 0, 64, stream); }
  cudaError_t Order(cudaStream_t earlier, cudaStream_t later) {
    cudaEventRecord(event_, earlier);
    return cudaStreamWaitEvent(later, event_, 0);
  }
  static cudaError_t Allocate() {
    void* memory = nullptr;
    return cudaMalloc(&memory, 64);
  }
  static cudaError_t OnAnotherThread(const std::function<cudaError_t()>& call) {
    cudaError_t error = cudaSuccess;
    std::thread([&] { error = call(); }).join();
    return error;
  }

  cudaStream_t origin_ = nullptr, other_ = nullptr;
  cudaEvent_t event_ = nullptr;
  cudaGraph_t graph_ = nullptr;
  void* memory_ = nullptr;
};

TEST_F(CaptureTest, EachForbiddenCallFailsAndInvalidatesTheCapture) {
  char pageable[64] = {};
  const std::vector<std::pair<cudaError_t, std::function<cudaError_t()>>> calls = {
      {cudaErrorStreamCaptureUnsupported, [&] { return cudaStreamSynchronize(origin_); }},
      {cudaErrorStreamCaptureUnsupported, [&] { return cudaStreamQuery(origin_); }},
      {cudaErrorStreamCaptureUnsupported, [&] { return OnAnotherThread(cudaDeviceSynchronize); }},
      {cudaErrorStreamCaptureUnsupported, Allocate},
      {cudaErrorStreamCaptureUnsupported,
       [&] { return cudaMemcpyAsync(memory_, pageable, 64, cudaMemcpyDefault, origin_); }},
      {cudaErrorStreamCaptureImplicit, [&] { return Launch(nullptr); }},
      {cudaErrorStreamCaptureIsolation, [&] { return Order(other_, origin_); }},
      {cudaErrorCapturedEvent,
       [&] {
         cudaEventRecord(event_, origin_);
         return cudaEventQuery(event_);
       }},
      {cudaErrorStreamCaptureWrongThread, [&] { return OnAnotherThread([&] { return End(); }); }}};
  for (const auto& [error, call] : calls) {
    Begin();
    EXPECT_EQ(call(), error);
    EXPECT_EQ(Launch(origin_), cudaErrorStreamCaptureInvalidated);
    EXPECT_EQ(End(), cudaErrorStreamCaptureInvalidated);
    EXPECT_EQ(Launch(origin_), cudaSuccess);
  }
  EXPECT_EQ(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal),
            cudaErrorStreamCaptureUnsupported);
}

TEST_F(CaptureTest, TheModeSaysWhichThreadsMayAllocate) {
  for (const cudaStreamCaptureMode mode :
       {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal,
        cudaStreamCaptureModeRelaxed}) {
    Begin(mode);
    EXPECT_EQ(OnAnotherThread(Allocate) == cudaSuccess, mode != cudaStreamCaptureModeGlobal);
    EXPECT_EQ(Allocate() == cudaSuccess, mode == cudaStreamCaptureModeRelaxed);
    End();
  }
}

TEST_F(CaptureTest, AForkedStreamMustRejoin) {
  for (const bool rejoins : {false, true}) {
    Begin();
    Order(origin_, other_);
    EXPECT_EQ(Launch(other_), cudaSuccess);
    if (rejoins) Order(other_, origin_);
    EXPECT_EQ(End(), rejoins ? cudaSuccess : cudaErrorStreamCaptureUnjoined);
  }
  size_t nodes = 0;
  cudaGraphGetNodes(graph_, nullptr, &nodes);
  EXPECT_EQ(nodes, 1);
}

}  // namespace
}  // namespace lockstep::dry
