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

// oneDNN would give each thread an equal share, and all would wait for the slowest core. So threads
// take tasks as they become free, and a product has at least about so many for each.
constexpr int64_t kTasksPerThread = 4;

// In a floating type, the packed matrix has panels of so many columns. A panel's rows have four
// bytes for each column, which are two rows of the matrix in bfloat16, and are padded to 16.
constexpr int64_t kPanel = 64;

Layout PanelsOf(int64_t depth, int64_t columns, Type type) {
  return {{depth, columns}, type, type == Type::bf16 ? Tag::BA16a64b2a : Tag::BA16a64b};
}

int64_t RowsOfPanel(int64_t depth, bool is_bf16) {
  return Padded::StrideFor(is_bf16 ? (depth + 1) / 2 : depth);
}

// These two pack several times as fast as oneDNN's own reorder does.
void PackInBf16(Activations matrix, int64_t depth, int64_t columns, float* packed) {
  const int64_t words = RowsOfPanel(depth, /*is_bf16=*/true);
  ParallelForChunks(columns, kPanel, [&](int64_t first, int64_t count) {
    CopyInPairs(matrix + first, columns, depth, count, {packed + first * words, words, kPanel});
  });
}

// `rows` is the transpose of the matrix.
void PackTransposed(const at::Tensor& rows, bool to_bf16, float* packed) {
  const int64_t depth = rows.size(1), words = RowsOfPanel(depth, to_bf16);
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
    layout_ = Describe(kManyRows, layout_, /*has_bias=*/false).weights_desc();
  } else {
    layout_ = PanelsOf(sizes[0], sizes[1], type == at::kFloat ? Type::f32 : Type::bf16);
  }
  key_ = onednn::KeyOf(layout_);
  packed_ = at::empty(static_cast<int64_t>(layout_.get_size()), at::kByte);

  if (type != at::kChar && !matrix.is_contiguous()) {
    PackTransposed(matrix.t(), type == at::kBFloat16, static_cast<float*>(packed_.data_ptr()));
  } else if (type == at::kBFloat16) {
    PackInBf16(ActivationsOf(matrix), sizes[0], sizes[1], static_cast<float*>(packed_.data_ptr()));
  } else {
    onednn::Reorder({sizes, layout_.get_data_type(), matrix.is_contiguous() ? Tag::ab : Tag::ba},
                    matrix.detach().to(type).const_data_ptr(), layout_, packed_.data_ptr());
  }
}

dnnl::matmul::primitive_desc PackedMatrix::Describe(int64_t rows, const Layout& part,
                                                    bool has_bias) const {
  const Type type = layout_.get_data_type();
  const int64_t depth = part.get_dims()[0], count = part.get_dims()[1];
  return {onednn::Engine(),
          {{rows, depth}, type == Type::s8 ? Type::u8 : type, Tag::ab},
          part,
          has_bias ? Layout({1, count}, Type::f32, Tag::ab) : Layout(),
          {{rows, count}, type == Type::s8 ? Type::s32 : type, {columns(), 1}},
          onednn::Attributes()};
}

void PackedMatrix::Multiply(const void* x, int64_t rows, const float* bias, void* y) const {
  const bool has_bias = bias != nullptr;
  onednn::KernelFor(std::tuple(rows, has_bias, key_),
                    [&] { return Describe(rows, layout_, has_bias); })
      .Run({{DNNL_ARG_SRC, x},
            {DNNL_ARG_WEIGHTS, packed_.const_data_ptr()},
            {DNNL_ARG_BIAS, bias},
            {DNNL_ARG_DST, y}});
}

void PackedMatrix::MultiplyByPanels(Activations x, int64_t rows, const float* bias,
                                    Activations y) const {
  const bool has_bias = bias != nullptr;
  const int64_t depth = layout_.get_dims()[0], words = RowsOfPanel(depth, x.is_bf16);
  const auto* const panels = static_cast<const float*>(packed_.const_data_ptr());
  ParallelForChunks(columns(), kPanel, [&](int64_t first, int64_t count) {
    const auto describe = [&] {
      return Describe(rows, PanelsOf(depth, count, layout_.get_data_type()), has_bias);
    };
    onednn::KernelFor(std::tuple(rows, count, has_bias, key_), describe)
        .Run({{DNNL_ARG_SRC, x.data},
              {DNNL_ARG_WEIGHTS, panels + first * words},
              {DNNL_ARG_BIAS, has_bias ? bias + first : nullptr},
              {DNNL_ARG_DST, (y + first).data}});
  });
}

at::Tensor MultiplyPacked(const at::Tensor& x, const PackedMatrix& matrix, const at::Tensor& bias) {
  const int64_t count = x.size(0), blocks = count / kManyRows;
  at::Tensor y = x.new_empty({count, matrix.columns()});
  const auto multiply = [&](int64_t first, int64_t rows) {
    matrix.Multiply((ActivationsOf(x) + first * x.size(1)).data, rows, FloatsOf(bias),
                    (ActivationsOf(y) + first * y.size(1)).data);
  };

  if (FreeThreads() > 1 && blocks < kTasksPerThread * FreeThreads()) {
    matrix.MultiplyByPanels(ActivationsOf(x), count, FloatsOf(bias), ActivationsOf(y));
    return y;
  }
  if (count < kFewRows) {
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
  // Both factors are copied, which is fastest while those copies fit in the cache.
  constexpr int64_t kDepthAtOnce = 512;
  const int64_t tasks = FreeThreads() > 1 ? 2 * kTasksPerThread * FreeThreads() : 1;
  const int64_t rows_of_task = (rows + tasks * kFewRows - 1) / (tasks * kFewRows) * kFewRows;
  for (int64_t start = 0, span = 0; start < depth; start += span, adds = true) {
    span = depth - start < 2 * kDepthAtOnce ? depth - start : kDepthAtOnce;
    const Layout panels = PanelsOf(span, columns, Type::bf16);
    Scratch scratch;
    float* const packed = scratch.Floats(static_cast<int64_t>(panels.get_size() / sizeof(float)));
    PackInBf16(b + start * columns, span, columns, packed);

    ParallelForChunks(rows, rows_of_task, [&](int64_t first, int64_t count) {
      const auto describe = [&] {
        dnnl::primitive_attr attributes = onednn::Attributes();
        dnnl::post_ops sum;
        if (adds) sum.append_sum();
        attributes.set_post_ops(sum);
        return dnnl::matmul::primitive_desc(onednn::Engine(),
                                            {{count, span}, Type::bf16, {1, rows}}, panels,
                                            {{count, columns}, Type::f32, Tag::ab}, attributes);
      };
      onednn::KernelFor(std::tuple(span, count, rows, columns, adds), describe)
          .Run({{DNNL_ARG_SRC, (a + (start * rows + first)).data},
                {DNNL_ARG_WEIGHTS, packed},
                {DNNL_ARG_DST, out + first * columns}});
    });
  }
}

}  // namespace lockstep
