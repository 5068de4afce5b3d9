#include "models/ops/cpu/convolution/depthwise.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "models/ops/cpu/convolution/depthwise_kernels.h"
#include "models/ops/cpu/parallel.h"

namespace lockstep {
namespace {

constexpr int64_t kBandRows = 14;

int64_t BandsOf(int64_t rows) { return (rows + kBandRows - 1) / kBandRows; }

// `all` describes a whole image, and points to the first one. Calls work(band, its number).
void ForEachBand(int64_t images, const DepthwiseBand& all,
                 const std::function<void(const DepthwiseBand&, int64_t)>& work) {
  const int64_t bands = BandsOf(all.rows);
  ParallelFor(images * bands, [&](int64_t i) {
    DepthwiseBand band = all;
    band.input = all.input + i / bands * all.height * all.width * all.channels;
    band.output = all.output + i / bands * all.rows * all.columns * all.channels;
    band.first_row = i % bands * kBandRows;
    band.rows = std::min(kBandRows, all.rows - band.first_row);
    work(band, i);
  });
}

DepthwiseBand ForwardBand(const ConvolutionShape& s, Activations x, Activations y) {
  return {s.in, s.kernel,           s.stride,         x, s.height, s.width, /*spread=*/1, y,
          0,    s.Scaled(s.height), s.Scaled(s.width)};
}

std::vector<float> FiltersByTap(const ConvolutionShape& shape, const float* weight, bool flips) {
  const int64_t taps = shape.kernel * shape.kernel;
  std::vector<float> filters(taps * shape.in);
  for (int64_t tap = 0; tap < taps; ++tap) {
    for (int64_t channel = 0; channel < shape.in; ++channel)
      filters[tap * shape.in + channel] = weight[channel * taps + (flips ? taps - 1 - tap : tap)];
  }
  return filters;
}

}  // namespace

bool SuitsDepthwise(const ConvolutionShape& s) {
  return s.groups == s.in && s.out == s.in &&
         (((s.kernel == 3 || s.kernel == 5) && s.stride <= 2) || (s.kernel == 7 && s.stride == 1));
}

void DepthwiseForward(const ConvolutionShape& shape, Activations x, Activations weight,
                      const float* bias, Activations y) {
  const std::vector<float> filters = FiltersByTap(shape, weight.floats(), /*flips=*/false);
  ForEachBand(shape.batch, ForwardBand(shape, x, y), [&](const DepthwiseBand& band, int64_t) {
    ConvolveBand(band, filters.data(), bias);
  });
}

// It is the convolution of dy, spread out by the stride, with the flipped filters.
void DepthwiseInputGradient(const ConvolutionShape& shape, Activations dy, Activations weight,
                            Activations dx) {
  const std::vector<float> filters = FiltersByTap(shape, weight.floats(), /*flips=*/true);
  ForEachBand(
      shape.batch,
      {shape.in, shape.kernel, /*stride=*/1, dy, shape.Scaled(shape.height),
       shape.Scaled(shape.width),
       /*spread=*/shape.stride, dx, 0, shape.height, shape.width},
      [&](const DepthwiseBand& band, int64_t) { ConvolveBand(band, filters.data(), nullptr); });
}

void DepthwiseWeightGradient(const ConvolutionShape& shape, Activations dy, Activations x,
                             Activations d_weight) {
  const int64_t taps = shape.kernel * shape.kernel, size = taps * shape.in;
  std::vector<float> parts(shape.batch * BandsOf(shape.Scaled(shape.height)) * size);
  ForEachBand(shape.batch, ForwardBand(shape, x, dy), [&](const DepthwiseBand& band, int64_t i) {
    FilterGradientOfBand(band, &parts[i * size]);
  });

  for (auto part = parts.begin() + size; part != parts.end(); part += size)
    std::transform(part, part + size, parts.begin(), parts.begin(), std::plus());
  for (int64_t channel = 0; channel < shape.in; ++channel) {
    for (int64_t tap = 0; tap < taps; ++tap)
      d_weight.floats()[channel * taps + tap] = parts[tap * shape.in + channel];
  }
}

}  // namespace lockstep
