// Kernels are known by name, are held to the device's limits, and never run.

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <unordered_map>

#include "testing/dry_cuda/capture.h"
#include "testing/dry_cuda/devices.h"

namespace lockstep::dry {
namespace {

struct Kernel {
  const char* name = "an unregistered kernel";
  size_t shared_limit = 48 << 10;
};

struct Configuration {
  dim3 grid, block;
  size_t shared_bytes;
  cudaStream_t stream;
};

thread_local Configuration pushed;

Kernel& KernelAt(const void* function) {
  static auto& kernels = *new std::unordered_map<const void*, Kernel>;
  return kernels[function];
}

bool IsWithin(dim3 size, const int (&limits)[3]) {
  const auto within = [](int64_t count, int limit) { return count >= 1 && count <= limit; };
  return within(size.x, limits[0]) && within(size.y, limits[1]) && within(size.z, limits[2]);
}

cudaError_t Launch(const void* function, const Configuration& configuration) {
  const auto lock = Lock();
  const auto& [grid, block, shared_bytes, stream] = configuration;
  const Kernel& kernel = KernelAt(function);
  const cudaDeviceProp& device = Properties();
  if (IsWithin(grid, device.maxGridSize) && IsWithin(block, device.maxThreadsDim) &&
      int64_t{block.x} * block.y * block.z <= device.maxThreadsPerBlock &&
      shared_bytes <= kernel.shared_limit)
    return Enqueue(stream, kernel.name);
  std::fprintf(
      stderr,
      "dry CUDA: %s cannot launch with grid %u,%u,%u, block %u,%u,%u and %zu shared bytes\n",
      kernel.name, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes);
  return Fail(cudaErrorInvalidConfiguration);
}

}  // namespace

extern "C" {

// The code that nvcc generates calls these.
// NOLINTBEGIN(bugprone-reserved-identifier)
void** __cudaRegisterFatBinary(void* /*binary*/) { return NewHandle<void**>(); }
void __cudaRegisterFatBinaryEnd(void** /*binary*/) {}
void __cudaUnregisterFatBinary(void** /*binary*/) {}
void __cudaRegisterVar() {}

void __cudaRegisterFunction(void** /*binary*/, const char* function, char* /*symbol*/,
                            const char* name) {
  const auto lock = Lock();
  KernelAt(function).name = name;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
  pushed = {grid, block, shared_bytes, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                       cudaStream_t* stream) {
  *grid = pushed.grid;
  *block = pushed.block;
  *shared_bytes = pushed.shared_bytes;
  return Give(stream, pushed.stream);
}

cudaError_t __cudaGetKernel(const void** kernel, const void* function) {
  return Give(kernel, function);
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** /*arguments*/,
                               size_t shared_bytes, cudaStream_t stream) {
  return Launch(kernel, {grid, block, shared_bytes, stream});
}
// NOLINTEND(bugprone-reserved-identifier)

cudaError_t cudaLaunchKernel(const void* func, dim3 grid, dim3 block, void** /*arguments*/,
                             size_t shared, cudaStream_t stream) {
  return Launch(func, {grid, block, shared, stream});
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* func,
                                void** /*arguments*/) {
  return Launch(func,
                {config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream});
}

cudaError_t cudaFuncSetAttribute(const void* func, cudaFuncAttribute attribute, int value) {
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;
  if (static_cast<size_t>(value) > Properties().sharedMemPerBlockOptin)
    return Fail(cudaErrorInvalidValue);
  const auto lock = Lock();
  KernelAt(func).shared_limit = value;
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*kernel*/) {
  const int capability = 10 * Properties().major + Properties().minor;
  return Give(attributes, {.maxThreadsPerBlock = Properties().maxThreadsPerBlock,
                           .numRegs = 32,
                           .ptxVersion = capability,
                           .binaryVersion = capability});
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int* blocks, const void* /*kernel*/, int /*threads*/, size_t /*shared*/, unsigned /*flags*/) {
  return Give(blocks, 2);
}

// LibTorch compiles some kernels as it runs, and loads and launches them through the driver.
int cuModuleLoadData(void** module, const void* /*image*/) {
  return Give(module, NewHandle<void*>());
}

int cuModuleGetFunction(void** function, void* /*module*/, const char* name) {
  const auto lock = Lock();
  *function = NewHandle<void*>();
  KernelAt(*function).name = strdup(name);
  return cudaSuccess;
}

int cuLaunchKernel(const void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   cudaStream_t stream) {
  return Launch(function,
                {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream});
}

// The rest is what Triton and Inductor call, for the kit's compiled peers.
int cuModuleLoad(void** module, const char* /*path*/) { return Give(module, NewHandle<void*>()); }
int cuFuncSetCacheConfig() { return cudaSuccess; }

int cuFuncGetAttribute(int* value, int attribute, const void* /*function*/) {
  constexpr int kMaxThreadsPerBlock = 0;
  return Give(value, attribute == kMaxThreadsPerBlock ? Properties().maxThreadsPerBlock : 0);
}

int cuFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute(function, attribute, value);
}

struct DriverConfiguration {
  dim3 grid, block;
  unsigned shared_bytes;
  cudaStream_t stream;
};

int cuLaunchKernelEx(const DriverConfiguration* config, const void* function) {
  return Launch(function, {config->grid, config->block, config->shared_bytes, config->stream});
}

}  // extern "C"
}  // namespace lockstep::dry
