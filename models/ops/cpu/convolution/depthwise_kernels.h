// A depthwise convolution of a band of rows of one image. It copies the band's pixels of one vector
// of channels side by side, with their border, so that the loops over taps need no bounds.

#ifndef LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_DEPTHWISE_KERNELS_H_
#define LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_DEPTHWISE_KERNELS_H_

#include <cstdint>

#include "models/ops/cpu/activations.h"

namespace lockstep {

// The filters are [kernel * kernel, channels], of a shape that SuitsDepthwise.
struct DepthwiseBand {
  int64_t channels, kernel, stride;
  Activations input;
  int64_t height, width;  // They are the input's.
  int64_t spread;         // The input's pixels stand so far apart, with zeros between them.
  Activations output;
  int64_t first_row, rows, columns;  // They are the output's.
};

// `bias` may be null.
void ConvolveBand(DepthwiseBand band, const float* filters, const float* bias);

// Takes the output as its gradient, and writes the band's part of the filters' gradient.
void FilterGradientOfBand(DepthwiseBand band, float* d_filters);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_DEPTHWISE_KERNELS_H_
