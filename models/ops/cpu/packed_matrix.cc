#include "models/ops/cpu/packed_matrix.h"

#include <algorithm>
#include <tuple>

#include "models/ops/cpu/operands.h"
#include "models/ops/cpu/parallel.h"

namespace lockstep {
namespace {

using onednn::Layout;
using onednn::Tag;
using onednn::Type;

// One thread multiplies rows in blocks of these two sizes, so that two kernels serve every batch.
constexpr int64_t kManyRows = 192;
constexpr int64_t kFewRows = 24;

}  // namespace

PackedMatrix::PackedMatrix(const at::Tensor& matrix) {
  const bool is_int8 = matrix.scalar_type() == at::kChar;
  const dnnl::memory::dims sizes = matrix.sizes().vec();
  layout_ = {sizes, is_int8 ? Type::s8 : Type::bf16, Tag::any};
  layout_ = onednn::KernelFor(std::pair(sizes, is_int8), [&] {
              return Describe(kManyRows, /*has_bias=*/false);
            }).LayoutOf(DNNL_ARG_WEIGHTS);
  key_ = onednn::KeyOf(layout_);
  packed_ = at::empty(static_cast<int64_t>(layout_.get_size()), at::kByte);
  onednn::Reorder(
      {sizes, is_int8 ? Type::s8 : Type::f32, matrix.is_contiguous() ? Tag::ab : Tag::ba},
      matrix.const_data_ptr(), layout_, packed_.data_ptr());
}

dnnl::matmul::primitive_desc PackedMatrix::Describe(int64_t rows, bool has_bias) const {
  const bool is_int8 = layout_.get_data_type() == Type::s8;
  return {onednn::Engine(),
          {{rows, layout_.get_dims()[0]}, is_int8 ? Type::u8 : Type::bf16, Tag::ab},
          layout_,
          has_bias ? Layout({1, columns()}, Type::f32, Tag::ab) : Layout(),
          {{rows, columns()}, is_int8 ? Type::s32 : Type::bf16, Tag::ab},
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

at::Tensor MultiplyInBf16(const at::Tensor& x, const PackedMatrix& matrix, const at::Tensor& bias) {
  const int64_t count = x.size(0);
  at::Tensor y = x.new_empty({count, matrix.columns()});
  for (int64_t next = 0, block = 0; next < count; next += block) {
    block = FreeThreads() > 1 || count < kFewRows ? count
            : count - next >= kManyRows           ? kManyRows
                                                  : kFewRows;
    const int64_t first = std::min(next, count - block);  // The last block may overlap another.
    matrix.Multiply((ActivationsOf(x) + first * x.size(1)).data, block, FloatsOf(bias),
                    (ActivationsOf(y) + first * y.size(1)).data);
  }
  return y;
}

void MultiplyTransposedInBf16(const at::Tensor& a, const at::Tensor& b, bool adds, float* out) {
  const int64_t depth = a.size(0), rows = a.size(1), columns = b.size(1);
  onednn::KernelFor(std::tuple(depth, rows, columns, adds),
                    [&] {
                      dnnl::primitive_attr attributes = onednn::Attributes();
                      dnnl::post_ops sum;
                      if (adds) sum.append_sum();
                      attributes.set_post_ops(sum);
                      return dnnl::matmul::primitive_desc(
                          onednn::Engine(), {{rows, depth}, Type::bf16, Tag::ba},
                          {{depth, columns}, Type::bf16, Tag::ab},
                          {{rows, columns}, Type::f32, Tag::ab}, attributes);
                    })
      .Run({{DNNL_ARG_SRC, a.const_data_ptr()},
            {DNNL_ARG_WEIGHTS, b.const_data_ptr()},
            {DNNL_ARG_DST, out}});
}

}  // namespace lockstep
