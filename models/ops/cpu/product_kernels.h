// The inner loops of product.h.

#ifndef LOCKSTEP_MODELS_OPS_CPU_PRODUCT_KERNELS_H_
#define LOCKSTEP_MODELS_OPS_CPU_PRODUCT_KERNELS_H_

#include <cstdint>

#include "models/ops/cpu/matrix.h"

namespace lockstep {

// A tile of the result has this many rows, and one panel's columns.
inline constexpr int64_t kTileRows = 6;
// A panel of the right factor is at most this wide, and its rows follow each other in memory.
inline constexpr int64_t kWidestPanel = 32;
// A buffer that the kernels fill needs this many floats to spare.
inline constexpr int64_t kSpareFloats = 16;

struct Range {
  int64_t first, count;
};

int64_t PanelWidth();

// Copies part of the matrix to `out`, which has `stride` elements from row to row.
void GatherPatches(const Patches& patches, Range rows, Range columns, float* out, int64_t stride);

// Writes `block` as some rows of panels that have `depth` rows each. `panels` points to the first
// of those rows in the first panel. The last panel is filled up with zeros.
void PackPanels(const Matrix& block, int64_t depth, float* panels);
// Does the same with panels that are kTileRows wide, and leaves the rest of the last undefined.
void PackStrips(const Matrix& block, int64_t depth, float* strips);

struct BlockProduct {
  int64_t rows, columns, depth;
  const float* left;  // It is in strips, or row-major with this stride.
  bool left_is_packed;
  int64_t left_stride;
  const float* panels;
  // Row i starts at out + row_offsets[i] or, if that array is null, at out + i * stride.
  float* out;
  int64_t stride;
  const int64_t* row_offsets;
  bool adds;
  const float* bias;  // Unless the product is added to `out`, this optional row is added to it.
};

void MultiplyBlock(const BlockProduct& product);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_PRODUCT_KERNELS_H_
