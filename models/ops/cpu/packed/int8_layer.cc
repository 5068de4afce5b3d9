#include "models/ops/cpu/packed/int8_layer.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "models/ops/cpu/operands.h"
#include "models/ops/cpu/parallel.h"
#include "models/ops/cpu/scratch.h"

namespace lockstep {
namespace {

using onednn::Tag;
using onednn::Type;

// A block of rows stays in the cache from its quantisation to its activation. It has about so many
// values, and a whole number of steps of rows, so that a few kernels serve every batch.
constexpr int64_t kBlockValues = 1 << 17;
constexpr int64_t kRowStep = 24;
constexpr int64_t kMostBlockRows = 8 * kRowStep;

int64_t WholeSteps(int64_t rows) { return (rows + kRowStep - 1) / kRowStep * kRowStep; }

int32_t* Integers(Scratch& scratch, int64_t count) {
  return reinterpret_cast<int32_t*>(scratch.Floats(count));
}

// It is for one image, whose border is already there.
dnnl::convolution_forward::primitive_desc Describe(const ConvolutionShape& s,
                                                   const onednn::Layout& weights) {
  const int64_t border = s.kernel / 2 * 2;
  return {onednn::Engine(),
          dnnl::prop_kind::forward_inference,
          dnnl::algorithm::convolution_direct,
          {{1, s.in, s.height + border, s.width + border}, Type::u8, Tag::nhwc},
          weights,
          {{1, s.out, s.Scaled(s.height), s.Scaled(s.width)}, Type::s32, Tag::nhwc},
          {s.stride, s.stride},
          {0, 0},
          {0, 0},
          onednn::Attributes()};
}

}  // namespace

Int8Outputs::Int8Outputs(const QuantizedWeight& weight, const at::Tensor& scale,
                         const at::Tensor& shift)
    : rows_(at::stack({weight.values.sum(1, false, at::kFloat),
                       scale.defined() ? weight.scales * scale : weight.scales,
                       shift.defined() ? shift : at::zeros_like(weight.scales)})) {}

Dequantization Int8Outputs::With(std::optional<Activation> activation) const {
  const float* const first = FloatsOf(rows_);
  return {first, first + columns(), first + 2 * columns(), columns(), activation};
}

at::Tensor Int8Linear::operator()(const at::Tensor& x, const Epilogue& epilogue,
                                  at::ScalarType type) const {
  const int64_t inputs = x.size(1), outputs = outputs_.columns();
  const int64_t block =
      std::clamp(WholeSteps(kBlockValues / outputs), 2 * kRowStep, kMostBlockRows);
  at::Tensor y = x.new_empty({x.size(0), outputs}, type);
  ParallelForChunks(x.size(0), block, [&](int64_t first, int64_t rows) {
    Scratch scratch;
    uint8_t* const bytes = scratch.Bytes(WholeSteps(rows) * inputs);
    int32_t* const sums = Integers(scratch, WholeSteps(rows) * outputs);
    std::array<ByteRange, kMostBlockRows> ranges;
    QuantizeRows(ActivationsOf(x) + first * inputs, rows, inputs, ranges.data(), bytes);
    matrix_.Multiply(bytes, WholeSteps(rows), nullptr, sums);
    DequantizeRows(outputs_.With(epilogue.activation), rows, ranges.data(), /*range_step=*/1, sums,
                   ActivationsOf(epilogue.residual) + first * outputs,
                   ActivationsOf(y) + first * outputs);
  });
  return y;
}

Int8Convolution::Int8Convolution(const ConvolutionShape& shape, const QuantizedWeight& weight,
                                 const at::Tensor& scale, const at::Tensor& shift)
    : outputs_(weight, scale, shift) {
  const dnnl::memory::dims sizes = {shape.out, shape.in, shape.kernel, shape.kernel};
  layout_ = Describe(shape, {sizes, Type::s8, Tag::any}).weights_desc();
  key_ = onednn::KeyOf(layout_);
  packed_ = at::empty(static_cast<int64_t>(layout_.get_size()), at::kByte);
  onednn::Reorder({sizes, Type::s8, Tag::ohwi}, weight.values.const_data_ptr(), layout_,
                  packed_.data_ptr());
}

at::Tensor Int8Convolution::operator()(const ConvolutionShape& shape, const at::Tensor& x,
                                       const Epilogue& epilogue) const {
  const int64_t height = shape.Scaled(shape.height), width = shape.Scaled(shape.width);
  const int64_t border = shape.kernel / 2, row = shape.width * shape.in;
  const int64_t padded_row = row + 2 * border * shape.in;
  const int64_t padded_size = (shape.height + 2 * border) * padded_row;
  const auto key = std::tuple(shape.height, shape.width, shape.stride, key_);

  at::Tensor y = at::empty({shape.batch, shape.out, height, width}, at::kBFloat16,
                           at::MemoryFormat::ChannelsLast);
  ParallelFor(shape.batch, [&](int64_t image) {
    const Activations pixels = ActivationsOf(x) + image * shape.height * row;
    const ByteRange range = RangeOf(pixels, shape.height * row);
    Scratch scratch;
    uint8_t* const bytes = scratch.Bytes(padded_size);
    std::memset(bytes, std::isnan(range.scale) ? 0 : static_cast<int>(range.zero), padded_size);
    for (int64_t i = 0; i < shape.height; ++i)
      Quantize(pixels + i * row, row, range, bytes + (i + border) * padded_row + border * shape.in);

    int32_t* const sums = Integers(scratch, height * width * shape.out);
    const int64_t start = image * height * width * shape.out;
    onednn::KernelFor(key, [&] { return Describe(shape, layout_); })
        .Run({{DNNL_ARG_SRC, bytes},
              {DNNL_ARG_WEIGHTS, packed_.const_data_ptr()},
              {DNNL_ARG_DST, sums}});
    DequantizeRows(outputs_.With(epilogue.activation), height * width, &range, /*range_step=*/0,
                   sums, ActivationsOf(epilogue.residual) + start, ActivationsOf(y) + start);
  });
  return y;
}

}  // namespace lockstep
