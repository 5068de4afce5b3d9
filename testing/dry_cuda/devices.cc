#include "testing/dry_cuda/devices.h"

#include <cstdlib>
#include <cstring>
#include <map>
#include <set>
#include <string>
#include <utility>

namespace lockstep::dry {
namespace {

thread_local int current_device = 0;
thread_local cudaError_t last_error = cudaSuccess;

std::set<int>& Contexts() {
  static auto& contexts = *new std::set<int>;
  return contexts;
}

int Setting(const char* name, int otherwise) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::stoi(text) : otherwise;
}

// The limits are those of a T4, an A100 and an H100.
cudaDeviceProp PropertiesOf(int capability) {
  struct Model {
    int multiprocessors, threads, blocks;
    size_t shared_kb, shared_per_block_kb;
  };
  const Model model = std::map<int, Model>{{75, {40, 1024, 16, 64, 64}},
                                           {80, {108, 2048, 32, 164, 163}},
                                           {90, {132, 2048, 32, 228, 227}}}
                          .at(capability);
  cudaDeviceProp device{};
  std::strcpy(device.name, "a dry GPU");
  device.major = capability / 10;
  device.minor = capability % 10;
  device.totalGlobalMem = size_t{1'000'000} * Setting("DRY_GPU_MB", 80'000);
  device.l2CacheSize = 40 << 20;
  device.multiProcessorCount = model.multiprocessors;
  device.warpSize = 32;
  device.sharedMemPerBlock = 48 << 10;
  device.sharedMemPerBlockOptin = model.shared_per_block_kb << 10;
  device.sharedMemPerMultiprocessor = model.shared_kb << 10;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.maxBlocksPerMultiProcessor = model.blocks;
  device.maxThreadsPerMultiProcessor = model.threads;
  device.maxThreadsPerBlock = device.maxThreadsDim[0] = device.maxThreadsDim[1] = 1024;
  device.maxThreadsDim[2] = 64;
  device.maxGridSize[0] = INT32_MAX;
  device.maxGridSize[1] = device.maxGridSize[2] = 65535;
  return device;
}

}  // namespace

std::unique_lock<std::recursive_mutex> Lock() {
  static auto& mutex = *new std::recursive_mutex;  // Libraries still call CUDA as they unload.
  return std::unique_lock(mutex);
}

int DeviceCount() {
  const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible != nullptr && *visible == '\0' ? 0 : Setting("DRY_GPUS", 1);
}

int CurrentDevice() { return current_device; }

const cudaDeviceProp& Properties() {
  static const cudaDeviceProp properties = PropertiesOf(Setting("DRY_CAPABILITY", 90));
  return properties;
}

void UseDevice() {
  const auto lock = Lock();
  Contexts().insert(current_device);
}

cudaError_t Fail(cudaError_t error) { return last_error = error; }

extern "C" {

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }

cudaError_t cudaGetDeviceCount(int* count) { return Give(count, DeviceCount()); }
cudaError_t cudaGetDevice(int* device) { return Give(device, current_device); }
cudaError_t cudaDriverGetVersion(int* version) { return Give(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return Give(version, CUDART_VERSION); }
cudaError_t cudaDeviceCanAccessPeer(int* can, int /*device*/, int /*peer*/) { return Give(can, 0); }

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= DeviceCount()) return Fail(cudaErrorInvalidDevice);
  current_device = device;
  UseDevice();
  return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  *least = 0;
  return Give(greatest, -5);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = Properties();
  properties->uuid.bytes[0] = static_cast<char>(device + 1);
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
  const cudaDeviceProp& device = Properties();
  std::map<cudaDeviceAttr, size_t> values = {
      {cudaDevAttrMultiProcessorCount, device.multiProcessorCount},
      {cudaDevAttrComputeCapabilityMajor, device.major},
      {cudaDevAttrComputeCapabilityMinor, device.minor},
      {cudaDevAttrMaxGridDimX, device.maxGridSize[0]},
      {cudaDevAttrMaxRegistersPerBlock, device.regsPerBlock},
      {cudaDevAttrMemoryClockRate, 1'000'000},
      {cudaDevAttrGlobalMemoryBusWidth, 5120},
      {cudaDevAttrWarpSize, device.warpSize},
      {cudaDevAttrMaxThreadsPerBlock, device.maxThreadsPerBlock},
      {cudaDevAttrMaxSharedMemoryPerBlock, device.sharedMemPerBlock},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, device.sharedMemPerBlockOptin},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, device.sharedMemPerMultiprocessor}};
  return Give(value, static_cast<int>(values[attribute]));
}

// The rest are the driver's, which LibTorch and Triton find by this library's name, libcuda.so.1.
int cuDevicePrimaryCtxGetState(int device, unsigned* /*flags*/, int* active) {
  const auto lock = Lock();
  return Give(active, Contexts().contains(device) ? 1 : 0);
}
int cuCtxGetCurrent(void** context) { return Give<void*>(context, &Contexts()); }
int cuCtxSetCurrent() { return cudaSuccess; }
int cuCtxSetLimit() { return cudaSuccess; }
int cuCtxGetLimit(size_t* value) { return Give(value, 0); }
int cuDevicePrimaryCtxRetain(void** context) { return cuCtxGetCurrent(context); }
int cuDeviceGet(int* device, int ordinal) { return Give(device, ordinal); }
int cuDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return cudaDeviceGetAttribute(value, attribute, device);
}
int cuGetErrorString(int /*error*/, const char** text) { return Give(text, "see the line above"); }
// Triton asks only for a pointer's address on the device.
int cuPointerGetAttribute(void** address, int /*attribute*/, void* pointer) {
  return Give(address, pointer);
}

}  // extern "C"
}  // namespace lockstep::dry
