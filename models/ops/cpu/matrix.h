// The operands of matrix products and convolutions, in float32.

#ifndef LOCKSTEP_MODELS_OPS_CPU_MATRIX_H_
#define LOCKSTEP_MODELS_OPS_CPU_MATRIX_H_

#include <compare>
#include <cstdint>

namespace lockstep {

// The matrix is row-major, with `stride` elements from one row to the next.
struct Matrix {
  const float* data;
  int64_t rows;
  int64_t columns;
  int64_t stride = columns;
  bool transposed = false;

  Matrix t() const { return {data, rows, columns, stride, !transposed}; }
  // These count the rows and columns as a product sees them.
  int64_t height() const { return transposed ? columns : rows; }
  int64_t width() const { return transposed ? rows : columns; }
};

// Activations and weights are channels-last, the filter is square, and the padding is kernel / 2.
struct ConvolutionShape {
  int64_t batch, height, width, in, out, kernel, stride, groups;

  int64_t Scaled(int64_t side) const { return (side + kernel / 2 * 2 - kernel) / stride + 1; }
  auto operator<=>(const ConvolutionShape&) const = default;
};

// Reads channels-last images as a matrix with a row for each place of a window. A row holds the
// window's pixels, and zeros for those that lie outside the image.
struct Patches {
  struct Axis {
    int64_t pixels;  // The image has this many.
    int64_t places, taps, step;
    int64_t first;  // The window's first place starts at this pixel.
  };

  int64_t height() const { return count * down.places * across.places; }
  int64_t width() const { return down.taps * across.taps * channels; }

  const float* images;
  int64_t count, channels;
  Axis down, across;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_MATRIX_H_
