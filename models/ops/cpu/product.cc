#include "models/ops/cpu/product.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <new>
#include <vector>

#include "distributed/base/share.h"
#include "models/ops/cpu/parallel.h"
#include "models/ops/cpu/product_kernels.h"

namespace lockstep {
namespace {

// A strip of the left factor stays in the L1 cache while it meets a block of panels, which stays in
// the L2 cache while it meets a block of strips.
constexpr int64_t kMostDepth = 256;
constexpr int64_t kBlockFloats = 40 << 10;
constexpr int64_t kBlockRows = 192;
constexpr int64_t kFewestBlockRows = 48;
// With so few rows, the right factor is most of the traffic. It is read faster in longer runs.
constexpr int64_t kFewRows = 1024;
constexpr int64_t kMostDepthOfFewRows = 768;
constexpr int64_t kDeepBlockFloats = 64 << 10;
// The threads share this many columns of panels at a time.
constexpr int64_t kSharedColumns = 2048;
// A product of fewer multiplications is not worth waking a thread for.
constexpr int64_t kWorkOfAThread = 1 << 19;
// A result of at most this size has too few blocks for the threads, so they split a long sum.
constexpr int64_t kSmallResult = 1 << 18;
constexpr int64_t kDepthOfAPart = 1536;
constexpr int64_t kMostParts = 32;

int64_t BlockColumns(int64_t depth) {
  return (depth > kMostDepth ? kDeepBlockFloats : kBlockFloats) / depth;
}

class Buffer {
 public:
  float* Reserve(int64_t count) {
    if (count <= size_) return values_.get();
    values_ = hwy::AllocateAligned<float>(count + kSpareFloats);
    size_ = values_ ? count : 0;
    if (!values_) throw std::bad_alloc();
    return values_.get();
  }

 private:
  hwy::AlignedFreeUniquePtr<float[]> values_;
  int64_t size_ = 0;
};

int64_t RowsOf(const Factor& factor) {
  return std::visit([](const auto& each) { return each.height(); }, factor);
}

int64_t ColumnsOf(const Factor& factor) {
  return std::visit([](const auto& each) { return each.width(); }, factor);
}

// Cuts a range into the fewest pieces of at most about `most`, which start at multiples of `unit`.
class Pieces {
 public:
  Pieces(Range whole, int64_t most, int64_t unit)
      : whole_(whole),
        size_(hwy::RoundUpTo(hwy::DivCeil(whole.count, hwy::DivCeil(whole.count, most)), unit)) {}

  int64_t count() const { return hwy::DivCeil(whole_.count, size_); }
  Range operator[](int64_t i) const {
    return {whole_.first + i * size_, std::min(size_, whole_.count - i * size_)};
  }

 private:
  Range whole_;
  int64_t size_;
};

// A matrix is read in place. A copy of patches lasts until the thread's next call.
Matrix BlockOf(const Factor& factor, Range rows, Range columns) {
  if (const Matrix* const matrix = std::get_if<Matrix>(&factor)) {
    if (matrix->transposed) std::swap(rows, columns);
    return {matrix->data + rows.first * matrix->stride + columns.first, rows.count, columns.count,
            matrix->stride, matrix->transposed};
  }
  thread_local Buffer copy;
  float* const values = copy.Reserve(rows.count * columns.count);
  GatherPatches(std::get<Patches>(factor), rows, columns, values, columns.count);
  return {values, rows.count, columns.count};
}

// Multiplies some rows of the left factor by the panels of `columns`.
void MultiplyRows(const Factor& left, Range rows, Range depth, const float* panels, Range columns,
                  const ProductOutput& out) {
  const Matrix block = BlockOf(left, rows, depth);
  BlockProduct product{
      .rows = rows.count,
      .depth = depth.count,
      .left = block.data,
      .left_is_packed = block.transposed,
      .left_stride = block.stride,
      .stride = out.stride,
      .row_offsets = out.row_offsets != nullptr ? out.row_offsets + rows.first : nullptr,
      .adds = out.adds};
  if (block.transposed) {
    thread_local Buffer strips;
    float* const packed = strips.Reserve((rows.count + kTileRows) * depth.count);
    PackStrips(block, depth.count, packed);
    product.left = packed;
  }
  const Pieces blocks(columns, BlockColumns(depth.count), PanelWidth());
  for (int64_t i = 0; i < blocks.count(); ++i) {
    const auto [first, count] = blocks[i];
    product.columns = count;
    product.panels = panels + (first - columns.first) * depth.count;
    product.out = out.data + first + (out.row_offsets != nullptr ? 0 : rows.first * out.stride);
    product.bias = out.bias != nullptr ? out.bias + first : nullptr;
    MultiplyBlock(product);
  }
}

template <typename Work>
void ForEach(int64_t threads, int64_t count, const Work& work) {
  if (threads > 1) return ParallelFor(count, work);
  for (int64_t i = 0; i < count; ++i) work(i);
}

// Adds up the terms of `depth`, on at most this many threads.
void MultiplyPart(const Factor& left, const Factor& right, Range depth, const ProductOutput& out,
                  int64_t threads) {
  // The threads take several tasks each, so that none waits long for the last.
  const int64_t tasks = threads > 1 ? 8 * threads : 1, height = RowsOf(left);
  const int64_t block_rows = std::clamp(height / (2 * tasks), kFewestBlockRows, kBlockRows);
  const Pieces rows({0, height}, height <= kBlockRows || threads == 1 ? kBlockRows : block_rows,
                    kTileRows);
  const bool in_place = std::holds_alternative<Matrix>(left) && !std::get<Matrix>(left).transposed;
  const Pieces depths(depth, in_place && height <= kFewRows ? kMostDepthOfFewRows : kMostDepth, 1);
  const Pieces shared({0, ColumnsOf(right)}, kSharedColumns, PanelWidth());
  thread_local Buffer buffer;
  float* const panels = buffer.Reserve((shared[0].count + kWidestPanel) * depths[0].count);
  for (int64_t i = 0; i < shared.count() * depths.count(); ++i) {
    const Range columns = shared[i / depths.count()], terms = depths[i % depths.count()];
    const auto panels_of = [&](Range some) {
      return panels + (some.first - columns.first) * terms.count;
    };
    ProductOutput target = out;
    target.adds |= terms.first > depth.first;
    const auto pack = [&](Range some) {
      PackPanels(BlockOf(right, terms, some), terms.count, panels_of(some));
    };
    const Pieces packed(columns,
                        std::min(hwy::DivCeil(columns.count, threads), BlockColumns(terms.count)),
                        PanelWidth());
    if (rows.count() == 1 && in_place) {
      // No other task needs these panels, so they are used while they are in the cache.
      ForEach(threads, packed.count(), [&](int64_t piece) {
        pack(packed[piece]);
        MultiplyRows(left, rows[0], terms, panels_of(packed[piece]), packed[piece], target);
      });
      continue;
    }
    ForEach(threads, packed.count(), [&](int64_t piece) { pack(packed[piece]); });
    const Pieces parts(columns, std::max<int64_t>(128, columns.count * rows.count() / tasks),
                       PanelWidth());
    ForEach(threads, rows.count() * parts.count(), [&](int64_t task) {
      const Range some = parts[task % parts.count()];
      MultiplyRows(left, rows[task / parts.count()], terms, panels_of(some), some, target);
    });
  }
}

}  // namespace

bool MultiplySuitsProcessor() { return PanelWidth() < kWidestPanel; }

void Multiply(const Factor& left, const Factor& right, const ProductOutput& out) {
  const int64_t rows = RowsOf(left), depth = ColumnsOf(left), columns = ColumnsOf(right);
  if (rows == 0 || columns == 0) return;
  const auto row_of = [&](int64_t row) {
    return out.data + (out.row_offsets != nullptr ? out.row_offsets[row] : row * out.stride);
  };
  // An even number of parts suits more numbers of threads.
  const int64_t parts =
      rows * columns > kSmallResult ? 0 : std::min(depth / kDepthOfAPart, kMostParts) / 2 * 2;
  const int64_t threads =
      std::clamp<int64_t>(rows * depth * columns / kWorkOfAThread, 1, FreeThreads());
  if (parts == 0 && depth > 0) return MultiplyPart(left, right, {0, depth}, out, threads);
  thread_local Buffer buffer;
  float* const sums = buffer.Reserve(parts * rows * columns);
  // If there are too few parts for the threads, all of them share each part.
  const bool shared = parts < threads;
  ForEach(shared ? 1 : threads, parts, [&](int64_t part) {
    const Share terms = ShareOf(depth, part, parts);
    MultiplyPart(left, right, {terms.begin, terms.size()}, {sums + part * rows * columns, columns},
                 shared ? threads : 1);
  });
  ParallelFor(rows, [&](int64_t row) {
    float* const total = row_of(row);
    for (int64_t i = 0; i < columns && !out.adds; ++i)
      total[i] = out.bias != nullptr ? out.bias[i] : 0;
    for (int64_t part = 0; part < parts; ++part)
      std::transform(total, total + columns, sums + (part * rows + row) * columns, total,
                     std::plus());
  });
}

}  // namespace lockstep
