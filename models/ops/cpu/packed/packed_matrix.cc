#include "models/ops/cpu/packed/packed_matrix.h"

#include <algorithm>
#include <tuple>

#include "models/ops/cpu/operands.h"
#include "models/ops/cpu/padded.h"
#include "models/ops/cpu/parallel.h"
#include "models/ops/cpu/scratch.h"

namespace lockstep {
namespace {

using onednn::Layout;
using onednn::Tag;
using onednn::Type;

// Rows are multiplied in blocks of these two sizes, so that two kernels serve every batch.
constexpr int64_t kManyRows = 192;
constexpr int64_t kFewRows = 24;

// In a floating type, the packed matrix has panels of so many columns. A panel's rows have four
// bytes for each column, which are two rows of the matrix in bfloat16, and are padded to 16.
constexpr int64_t kPanel = 64;

// oneDNN's own reorder is several times as slow at this. `rows` is the transpose of the matrix.
void PackTransposed(const at::Tensor& rows, bool to_bf16, float* packed) {
  const int64_t depth = rows.size(1), words = Padded::StrideFor(to_bf16 ? (depth + 1) / 2 : depth);
  ParallelForChunks(rows.size(0), kPanel, [&](int64_t first, int64_t count) {
    Scratch scratch;
    const Padded panel{scratch.Floats(count * words), count, words};
    for (int64_t i = 0; i < count; ++i) {
      std::fill_n(&panel.At(i, words - Padded::kMultiple), Padded::kMultiple, 0.F);
      CopyOut({FloatsOf(rows) + (first + i) * depth, 1, depth}, {&panel.At(i, 0), to_bf16}, 0);
    }
    Transpose(panel, {packed + first * words, words, kPanel});
  });
}

}  // namespace

PackedMatrix::PackedMatrix(const at::Tensor& matrix, at::ScalarType type) {
  const dnnl::memory::dims sizes = matrix.sizes().vec();
  if (type == at::kChar) {
    layout_ = {sizes, Type::s8, Tag::any};
    layout_ = Describe(kManyRows, /*has_bias=*/false).weights_desc();
  } else {
    layout_ = type == at::kFloat ? Layout(sizes, Type::f32, Tag::BA16a64b)
                                 : Layout(sizes, Type::bf16, Tag::BA16a64b2a);
  }
  key_ = onednn::KeyOf(layout_);
  packed_ = at::empty(static_cast<int64_t>(layout_.get_size()), at::kByte);

  if (type != at::kChar && !matrix.is_contiguous()) {
    PackTransposed(matrix.t(), type == at::kBFloat16, static_cast<float*>(packed_.data_ptr()));
  } else {
    onednn::Reorder({sizes, layout_.get_data_type(), matrix.is_contiguous() ? Tag::ab : Tag::ba},
                    matrix.detach().to(type).const_data_ptr(), layout_, packed_.data_ptr());
  }
}

dnnl::matmul::primitive_desc PackedMatrix::Describe(int64_t rows, bool has_bias) const {
  const Type type = layout_.get_data_type();
  return {onednn::Engine(),
          {{rows, layout_.get_dims()[0]}, type == Type::s8 ? Type::u8 : type, Tag::ab},
          layout_,
          has_bias ? Layout({1, columns()}, Type::f32, Tag::ab) : Layout(),
          {{rows, columns()}, type == Type::s8 ? Type::s32 : type, Tag::ab},
          onednn::Attributes()};
}

void PackedMatrix::Multiply(const void* x, int64_t rows, const float* bias, void* y) const {
  const bool has_bias = bias != nullptr;
  onednn::KernelFor(std::tuple(rows, has_bias, key_), [&] { return Describe(rows, has_bias); })
      .Run({{DNNL_ARG_SRC, x},
            {DNNL_ARG_WEIGHTS, packed_.const_data_ptr()},
            {DNNL_ARG_BIAS, bias},
            {DNNL_ARG_DST, y}});
}

at::Tensor MultiplyPacked(const at::Tensor& x, const PackedMatrix& matrix, const at::Tensor& bias) {
  const int64_t count = x.size(0), blocks = count / kManyRows;
  at::Tensor y = x.new_empty({count, matrix.columns()});
  const auto multiply = [&](int64_t first, int64_t rows) {
    matrix.Multiply((ActivationsOf(x) + first * x.size(1)).data, rows, FloatsOf(bias),
                    (ActivationsOf(y) + first * y.size(1)).data);
  };

  // With few rows, oneDNN shares the columns among the threads.
  if (count < kFewRows || (FreeThreads() > 1 && blocks < 4 * FreeThreads())) {
    multiply(0, count);
    return y;
  }
  // The last task also takes the odd rows, with some of its own again.
  const int64_t tasks = blocks + count % kManyRows / kFewRows;
  ParallelFor(tasks, [&](int64_t task) {
    const int64_t large = std::min(task, blocks);
    multiply(large * kManyRows + (task - large) * kFewRows, task < blocks ? kManyRows : kFewRows);
    if (task == tasks - 1 && count % kFewRows > 0) multiply(count - kFewRows, kFewRows);
  });
  return y;
}

void MultiplyTransposedInBf16(int64_t depth, Activations a, int64_t rows, Activations b,
                              int64_t columns, bool adds, float* out) {
  // oneDNN copies both factors, and is fastest while those copies fit in the cache.
  constexpr int64_t kDepthAtOnce = 512;
  for (int64_t first = 0, count = 0; first < depth; first += count, adds = true) {
    count = depth - first < 2 * kDepthAtOnce ? depth - first : kDepthAtOnce;
    const auto describe = [&] {
      dnnl::primitive_attr attributes = onednn::Attributes();
      dnnl::post_ops sum;
      if (adds) sum.append_sum();
      attributes.set_post_ops(sum);
      return dnnl::matmul::primitive_desc(onednn::Engine(), {{rows, count}, Type::bf16, Tag::ba},
                                          {{count, columns}, Type::bf16, Tag::ab},
                                          {{rows, columns}, Type::f32, Tag::ab}, attributes);
    };
    onednn::KernelFor(std::tuple(count, rows, columns, adds), describe)
        .Run({{DNNL_ARG_SRC, (a + first * rows).data},
              {DNNL_ARG_WEIGHTS, (b + first * columns).data},
              {DNNL_ARG_DST, out}});
  }
}

}  // namespace lockstep
