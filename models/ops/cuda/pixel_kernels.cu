#include "models/ops/cuda/device.h"
#include "models/ops/cuda/pixel_kernels.h"

namespace lockstep::gpu {
namespace {

constexpr int kThreads = 256;
// A thread loads only 4 or 8 bytes at once, so it takes several loads to fill the bus.
constexpr int kVectorsPerThread = 4;

LOCKSTEP_DEVICE float Normalize(const PixelNormalization& normalization, float byte, int color) {
  // Indexing the arrays by a variable would move them to local memory.
  const auto of_color = [&](const float (&values)[3]) {
    return color == 0 ? values[0] : color == 1 ? values[1] : values[2];
  };
  return byte * of_color(normalization.scale) + of_color(normalization.shift);
}

template <typename T, int kWidth>
LOCKSTEP_DEVICE void Write(const PixelNormalization& normalization, int64_t offset,
                           const Vector<uint8_t, kWidth>& bytes) {
  const int first_color = offset % 3;
  Vector<T, kWidth> pixels;
  LOCKSTEP_UNROLL
  for (int i = 0; i < kWidth; ++i) {
    pixels.Set(i, Normalize(normalization, bytes[i], (first_color + i) % 3));
  }
  Store(normalization.pixels, offset, pixels);
}

template <typename T, int kWidth>
LOCKSTEP_KERNEL(kThreads, 4)
void NormalizePixelsKernel(PixelNormalization normalization) {
  constexpr int kStride = kThreads * kWidth;
  const int64_t start = int64_t{BlockIndex()} * kVectorsPerThread * kStride;
  if (start + kVectorsPerThread * kStride > normalization.count) {
    // The last block takes what is left, a byte at a time.
    for (int64_t offset = start + ThreadIndex(); offset < normalization.count; offset += kThreads) {
      Write<T>(normalization, offset, Load<uint8_t, 1>(normalization.bytes, offset));
    }
    return;
  }
  const int64_t first = start + ThreadIndex() * kWidth;
  Vector<uint8_t, kWidth> bytes[kVectorsPerThread];
  LOCKSTEP_UNROLL
  for (int i = 0; i < kVectorsPerThread; ++i) {
    bytes[i] = Load<uint8_t, kWidth>(normalization.bytes, first + i * kStride);
  }
  LOCKSTEP_UNROLL
  for (int i = 0; i < kVectorsPerThread; ++i)
    Write<T>(normalization, first + i * kStride, bytes[i]);
}

}  // namespace

void LaunchNormalizePixels(const PixelNormalization& normalization, const Target& target) {
  if (normalization.count == 0) return;
  const bool aligned =
      reinterpret_cast<uintptr_t>(normalization.bytes) % VectorWidth(normalization.type) == 0;
  ForElements(normalization.type, aligned, [&]<typename T, int kWidth>() {
    Launch(NormalizePixelsKernel<T, kWidth>,
           CeilDiv(normalization.count, kThreads * kVectorsPerThread * kWidth), kThreads,
           target.stream, normalization);
  });
}

}  // namespace lockstep::gpu
