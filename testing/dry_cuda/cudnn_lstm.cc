// cuDNN's LSTM. LibTorch asks where each matrix lies in the flat buffer of weights, and checks that
// against its own parameters.

#include <dlfcn.h>

#include <cstdint>

#include "testing/dry_cuda/library_handle.h"

namespace lockstep::dry {
namespace {

constexpr int kBadParameter = 2000;
constexpr int kLstmCell = 2, kBidirectional = 1;
constexpr int kFloatType = 0, kDoubleType = 1;
constexpr int kGates =
    4;  // Each has a matrix and a bias for the input, and the same for the state.

// A pseudo-layer is one direction of one layer. Each holds its matrices, and then its biases.
struct Lstm {
  int Columns(int pseudo_layer, int matrix) const {
    if (matrix >= kGates) return hidden_size;
    return pseudo_layer < directions ? input_size : directions * hidden_size;
  }
  // These three count elements.
  int64_t MatricesBefore(int pseudo_layer, int matrix) const {
    int64_t count = 0;
    for (int i = 0; i < matrix; ++i) count += int64_t{hidden_size} * Columns(pseudo_layer, i);
    return count;
  }
  int64_t BiasesBefore(int pseudo_layer, int bias) const {
    return MatricesBefore(pseudo_layer, 2 * kGates) + int64_t{bias} * hidden_size;
  }
  int64_t LayersBefore(int pseudo_layer) const {
    int64_t count = 0;
    for (int i = 0; i < pseudo_layer; ++i) count += BiasesBefore(i, 2 * kGates);
    return count;
  }
  int64_t ElementBytes() const { return type == kDoubleType ? 8 : type == kFloatType ? 4 : 2; }

  int directions, type, input_size, hidden_size, layers;
};

// The real library's tensor descriptors need no device.
int Describe(void* descriptor, int type, int rows, int columns) {
  using Set = int (*)(void*, int, int, const int*, const int*);
  const auto set = reinterpret_cast<Set>(dlsym(RTLD_DEFAULT, "cudnnSetTensorNdDescriptor"));
  const int sizes[] = {1, rows, columns}, strides[] = {rows * columns, columns, 1};
  return set(descriptor, type, 3, sizes, strides);
}

}  // namespace

extern "C" {

int cudnnCreateRNNDescriptor(Lstm** lstm) { return Give(lstm, new Lstm); }

int cudnnDestroyRNNDescriptor(Lstm* lstm) {
  delete lstm;
  return 0;
}

int cudnnSetRNNDescriptor_v8(Lstm* lstm, int /*algorithm*/, int cell, int /*biases*/, int direction,
                             int /*input_mode*/, int type, int /*precision*/, int /*math*/,
                             int input_size, int hidden_size, int /*projection*/, int layers) {
  if (cell != kLstmCell) return kBadParameter;
  return Give(lstm, {direction == kBidirectional ? 2 : 1, type, input_size, hidden_size, layers});
}

int cudnnGetRNNWeightSpaceSize(Unused, const Lstm* lstm, size_t* bytes) {
  return Give(bytes, lstm->LayersBefore(lstm->layers * lstm->directions) * lstm->ElementBytes());
}

int cudnnGetRNNWeightParams(Unused, const Lstm* lstm, int pseudo_layer, size_t /*bytes*/,
                            char* weights, int index, void* matrix_descriptor, void** matrix,
                            void* bias_descriptor, void** bias) {
  const auto address = [&](int64_t offset) {
    return weights + (lstm->LayersBefore(pseudo_layer) + offset) * lstm->ElementBytes();
  };
  int status = 0;
  if (matrix != nullptr) {
    *matrix = address(lstm->MatricesBefore(pseudo_layer, index));
    status |= Describe(matrix_descriptor, lstm->type, lstm->hidden_size,
                       lstm->Columns(pseudo_layer, index));
  }
  if (bias != nullptr) {
    *bias = address(lstm->BiasesBefore(pseudo_layer, index));
    status |= Describe(bias_descriptor, lstm->type, lstm->hidden_size, 1);
  }
  return status;
}

int cudnnGetRNNTempSpaceSizes(Unused, Unused, int /*mode*/, Unused, size_t* workspace_bytes,
                              size_t* reserve_bytes) {
  if (reserve_bytes != nullptr) *reserve_bytes = 0;
  return Give(workspace_bytes, 0);
}

int cudnnDropoutGetStatesSize(Unused, size_t* bytes) { return Give(bytes, 1024); }

LOCKSTEP_DRY_SUCCEEDS(cudnnSetDropoutDescriptor)
LOCKSTEP_DRY_SUCCEEDS(cudnnRestoreDropoutDescriptor)
LOCKSTEP_DRY_LAUNCHES(cudnnRNNForward, kCudnnExecutionFailed)
LOCKSTEP_DRY_LAUNCHES(cudnnRNNBackwardData_v8, kCudnnExecutionFailed)
LOCKSTEP_DRY_LAUNCHES(cudnnRNNBackwardWeights_v8, kCudnnExecutionFailed)

}  // extern "C"
}  // namespace lockstep::dry
