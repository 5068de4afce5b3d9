#include "models/ops/cpu/convolution/patch_convolution.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "models/ops/cpu/parallel.h"
#include "models/ops/cpu/product.h"

namespace lockstep {
namespace {

bool IsPointwise(const ConvolutionShape& shape) { return shape.kernel == 1 && shape.stride == 1; }
int64_t FilterSize(const ConvolutionShape& shape) { return shape.kernel * shape.kernel * shape.in; }

Matrix Outputs(const ConvolutionShape& shape, const float* y) {
  return {y, shape.batch * shape.Scaled(shape.height) * shape.Scaled(shape.width), shape.out};
}

Factor Inputs(const ConvolutionShape& shape, const float* x) {
  if (IsPointwise(shape)) return Matrix{x, shape.batch * shape.height * shape.width, shape.in};
  const auto axis = [&](int64_t pixels) {
    return Patches::Axis{pixels, shape.Scaled(pixels), shape.kernel, shape.stride,
                         -(shape.kernel / 2)};
  };
  return Patches{x, shape.batch, shape.in, axis(shape.height), axis(shape.width)};
}

// Along one axis, the input's pixels that leave one remainder by the stride meet the same taps of
// the filter. Their gradient is a convolution of the output's gradient, of stride 1.
struct Phase {
  Phase(const ConvolutionShape& shape, int64_t pixels, int64_t remainder) : stride(shape.stride) {
    const int64_t padded = remainder + shape.kernel / 2, lowest = padded % stride;
    const int64_t taps = (shape.kernel - lowest + stride - 1) / stride;
    highest_tap = lowest + (taps - 1) * stride;
    window = {shape.Scaled(pixels), (pixels - remainder + stride - 1) / stride, taps, 1,
              (padded - highest_tap) / stride};
  }
  int64_t FilterTap(int64_t window_tap) const { return highest_tap - window_tap * stride; }

  int64_t stride, highest_tap;
  Patches::Axis window;
};

void PhaseGradient(const ConvolutionShape& shape, int64_t top, int64_t left, const float* dy,
                   const float* weight, float* dx) {
  const Phase down(shape, shape.height, top), across(shape, shape.width, left);
  const Patches patches{dy, shape.batch, shape.out, down.window, across.window};
  const auto filters = std::make_unique_for_overwrite<float[]>(patches.width() * shape.in);
  ParallelFor(down.window.taps * across.window.taps, [&](int64_t i) {
    const int64_t tap = down.FilterTap(i / across.window.taps) * shape.kernel +
                        across.FilterTap(i % across.window.taps);
    for (int64_t out = 0; out < shape.out; ++out) {
      std::copy_n(weight + out * FilterSize(shape) + tap * shape.in, shape.in,
                  &filters[(i * shape.out + out) * shape.in]);
    }
  });
  std::vector<int64_t> pixels;
  pixels.reserve(patches.height());
  for (int64_t image = 0; image < shape.batch; ++image) {
    for (int64_t y = top; y < shape.height; y += shape.stride) {
      for (int64_t x = left; x < shape.width; x += shape.stride)
        pixels.push_back(((image * shape.height + y) * shape.width + x) * shape.in);
    }
  }
  Multiply(patches, Matrix{filters.get(), patches.width(), shape.in},
           {.data = dx, .row_offsets = pixels.data()});
}

}  // namespace

bool SuitsPatches(const ConvolutionShape& shape) {
  return shape.groups == 1 && shape.in > 16 && MultiplySuitsProcessor();
}

void PatchForward(const ConvolutionShape& shape, const float* x, const float* weight, float* y) {
  Multiply(Inputs(shape, x), Matrix{weight, shape.out, FilterSize(shape)}.t(), {y, shape.out});
}

void PatchInputGradient(const ConvolutionShape& shape, const float* dy, const float* weight,
                        float* dx) {
  if (IsPointwise(shape))
    return Multiply(Outputs(shape, dy), Matrix{weight, shape.out, shape.in}, {dx, shape.in});
  // With a pointwise filter, only the first phase meets a tap.
  const int64_t phases = shape.kernel == 1 ? 1 : shape.stride,
                image = shape.height * shape.width * shape.in;
  if (phases < shape.stride)
    ParallelFor(shape.batch, [&](int64_t i) { std::fill_n(dx + i * image, image, 0.0F); });
  for (int64_t phase = 0; phase < phases * phases; ++phase)
    PhaseGradient(shape, phase / phases, phase % phases, dy, weight, dx);
}

void PatchWeightGradient(const ConvolutionShape& shape, const float* dy, const float* x,
                         float* d_weight) {
  Multiply(Outputs(shape, dy).t(), Inputs(shape, x), {d_weight, FilterSize(shape)});
}

}  // namespace lockstep
