// Lockstep's own matrix product. Either factor may be the patches of images, which makes it a
// convolution that never stores them. No sum depends on the number of threads.

#ifndef LOCKSTEP_MODELS_OPS_CPU_PRODUCT_H_
#define LOCKSTEP_MODELS_OPS_CPU_PRODUCT_H_

#include <cstdint>
#include <variant>

#include "models/ops/cpu/matrix.h"

namespace lockstep {

using Factor = std::variant<Matrix, Patches>;

struct ProductOutput {
  float* data;
  int64_t stride;
  bool adds = false;
  const float* bias = nullptr;  // Unless the product is added to `data`, this row is added to it.
  const int64_t* row_offsets = nullptr;  // If set, it says where each row starts.
};

void Multiply(const Factor& left, const Factor& right, const ProductOutput& out);

// Returns true if this processor has no AVX-512. Multiply's tiles are sized for sixteen registers,
// and oneDNN has kernels for 32.
bool MultiplySuitsProcessor();

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_PRODUCT_H_
