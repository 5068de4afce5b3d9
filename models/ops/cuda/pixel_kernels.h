#ifndef LOCKSTEP_MODELS_OPS_CUDA_PIXEL_KERNELS_H_
#define LOCKSTEP_MODELS_OPS_CUDA_PIXEL_KERNELS_H_

#include <cstdint>

#include "models/ops/cuda/launch.h"

namespace lockstep::gpu {

// Interleaved RGB bytes become byte * scale + shift, with the values of each byte's colour.
struct PixelNormalization {
  const uint8_t* bytes;
  int64_t count;
  float scale[3];
  float shift[3];
  ElementType type;
  void* pixels;  // Starts at a multiple of kVectorBytes. The bytes may start anywhere.
};

void LaunchNormalizePixels(const PixelNormalization& normalization, const Target& target);

}  // namespace lockstep::gpu

#endif  // LOCKSTEP_MODELS_OPS_CUDA_PIXEL_KERNELS_H_
