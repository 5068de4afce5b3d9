#include "models/ops/cpu/convolution/direct.h"

#include <string_view>
#include <tuple>

#include "models/ops/cpu/packed/onednn.h"
#include "models/ops/cpu/packed/packed_matrix.h"
#include "models/ops/cpu/scratch.h"

namespace lockstep {
namespace {

using onednn::Layout;
using onednn::Tag;
using onednn::Type;

enum class Pass { kForward, kInputGradient, kWeightGradient };

// oneDNN prefers its GEMM-based kernels, whose overhead with this few input channels makes them
// slower than its older direct ones.
constexpr int64_t kNarrow = 32;

bool SkipToDirectKernel(dnnl::primitive_desc& choices) {
  while (!std::string_view(choices.impl_info_str()).starts_with("jit")) {
    if (!choices.next_impl()) return false;
  }
  return true;
}

Layout PlainWeights(const ConvolutionShape& s) {
  dnnl::memory::dims sizes = {s.out / s.groups, s.in / s.groups, s.kernel, s.kernel};
  if (s.groups > 1) sizes.insert(sizes.begin(), s.groups);
  return {sizes, Type::f32, s.groups > 1 ? Tag::gohwi : Tag::ohwi};
}

dnnl::primitive_desc Describe(Pass pass, const ConvolutionShape& s, Type type) {
  constexpr auto kDirect = dnnl::algorithm::convolution_direct;
  const dnnl::engine& engine = onednn::Engine();
  const dnnl::primitive_attr attributes = onednn::Attributes();
  const Layout x({s.batch, s.in, s.height, s.width}, type, Tag::nhwc);
  const Layout y({s.batch, s.out, s.Scaled(s.height), s.Scaled(s.width)}, type, Tag::nhwc);
  const Layout weights(PlainWeights(s).get_dims(), type, Tag::any);
  const dnnl::memory::dims strides(2, s.stride), padding(2, s.kernel / 2);
  const auto describe_forward = [&] {
    return dnnl::convolution_forward::primitive_desc(engine, dnnl::prop_kind::forward_training,
                                                     kDirect, x, weights, y, strides, padding,
                                                     padding, attributes);
  };
  const auto forward = describe_forward();  // The backward descriptors keep a pointer to it.
  const auto describe = [&]() -> dnnl::primitive_desc {
    if (pass == Pass::kForward) return describe_forward();
    if (pass == Pass::kInputGradient) {
      return dnnl::convolution_backward_data::primitive_desc(
          engine, kDirect, x, weights, y, strides, padding, padding, forward, attributes);
    }
    return dnnl::convolution_backward_weights::primitive_desc(
        engine, kDirect, x, {weights.get_dims(), Type::f32, Tag::any}, y, strides, padding, padding,
        forward, attributes);
  };
  dnnl::primitive_desc chosen = describe();
  return s.in <= kNarrow && !SkipToDirectKernel(chosen) ? describe() : chosen;
}

void Run(Pass pass, const ConvolutionShape& shape, Activations x, Activations weight,
         Activations y) {
  onednn::Kernel& kernel = onednn::KernelFor(std::tuple(pass, shape, x.is_bf16), [&] {
    return Describe(pass, shape, x.is_bf16 ? Type::bf16 : Type::f32);
  });
  const bool gives_weights = pass == Pass::kWeightGradient;
  const int weights = gives_weights ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS;
  const Layout layout = kernel.LayoutOf(weights);
  Scratch scratch;
  uint8_t* const packed = scratch.Bytes(layout.get_size());

  if (!gives_weights) onednn::Reorder(PlainWeights(shape), weight.data, layout, packed);
  kernel.Run({{pass == Pass::kInputGradient ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC, x.data},
              {weights, packed},
              {pass == Pass::kForward ? DNNL_ARG_DST : DNNL_ARG_DIFF_DST, y.data}});
  if (gives_weights) onednn::Reorder(layout, packed, PlainWeights(shape), weight.data);
}

}  // namespace

void DirectForward(const ConvolutionShape& shape, Activations x, Activations weight,
                   Activations y) {
  Run(Pass::kForward, shape, x, weight, y);
}

void DirectInputGradient(const ConvolutionShape& shape, Activations dy, Activations weight,
                         Activations dx) {
  Run(Pass::kInputGradient, shape, dx, weight, dy);
}

void DirectWeightGradient(const ConvolutionShape& shape, Activations dy, Activations x,
                          Activations d_weight) {
  // oneDNN's matrix product is half as fast again as its kernel for this convolution.
  if (x.is_bf16 && shape.kernel == 1 && shape.stride == 1 && shape.groups == 1)
    return MultiplyTransposedInBf16(shape.batch * shape.height * shape.width, dy, shape.out, x,
                                    shape.in, /*adds=*/false, d_weight.floats());
  Run(Pass::kWeightGradient, shape, x, d_weight, dy);
}

}  // namespace lockstep
