#include "models/ops/cpu/convolution/folded.h"

#include <tuple>

#include "models/ops/cpu/packed/onednn.h"

namespace lockstep {
namespace {

using onednn::Layout;
using onednn::Tag;
using onednn::Type;

constexpr int kResidualArgument = DNNL_ARG_ATTR_MULTIPLE_POST_OP(0) | DNNL_ARG_SRC_1;

dnnl::convolution_forward::primitive_desc Describe(const ConvolutionShape& s, Type type,
                                                   const Epilogue& epilogue) {
  const Layout y({s.batch, s.out, s.Scaled(s.height), s.Scaled(s.width)}, type, Tag::nhwc);
  dnnl::post_ops after;
  if (epilogue.residual.defined()) after.append_binary(dnnl::algorithm::binary_add, y);
  if (epilogue.activation == Activation::kRelu)
    after.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
  if (epilogue.activation == Activation::kSilu)
    after.append_eltwise(dnnl::algorithm::eltwise_swish, 1, 0);
  if (epilogue.activation == Activation::kHardSwish)
    after.append_eltwise(dnnl::algorithm::eltwise_hardswish, 1.F / 6, 0.5);
  dnnl::primitive_attr attributes = onednn::Attributes();
  attributes.set_post_ops(after);

  const dnnl::memory::dims padding(2, s.kernel / 2);
  return {onednn::Engine(),
          dnnl::prop_kind::forward_inference,
          dnnl::algorithm::convolution_direct,
          {{s.batch, s.in, s.height, s.width}, type, Tag::nhwc},
          {{s.out, s.in, s.kernel, s.kernel}, type, Tag::any},
          {{s.out}, Type::f32, Tag::a},
          y,
          {s.stride, s.stride},
          padding,
          padding,
          attributes};
}

}  // namespace

at::Tensor FoldedConvolution::operator()(const ConvolutionShape& shape, const at::Tensor& x,
                                         const Epilogue& epilogue) const {
  const at::Tensor& residual = epilogue.residual;
  const Type type = x.scalar_type() == at::kFloat ? Type::f32 : Type::bf16;
  onednn::Kernel& kernel =
      onednn::KernelFor(std::tuple(shape, type, residual.defined(), epilogue.activation),
                        [&] { return Describe(shape, type, epilogue); });
  const Layout layout = kernel.LayoutOf(DNNL_ARG_WEIGHTS);
  const at::Tensor& packed = packed_.For(onednn::KeyOf(layout), [&] {
    const at::Tensor folded =
        (weight_ * scale_.view({-1, 1, 1, 1})).contiguous(at::MemoryFormat::ChannelsLast);
    at::Tensor bytes = at::empty(static_cast<int64_t>(layout.get_size()), at::kByte);
    onednn::Reorder({layout.get_dims(), Type::f32, Tag::ohwi}, folded.const_data_ptr(), layout,
                    bytes.data_ptr());
    return bytes;
  });

  at::Tensor y =
      at::empty({shape.batch, shape.out, shape.Scaled(shape.height), shape.Scaled(shape.width)},
                x.options(), at::MemoryFormat::ChannelsLast);
  kernel.Run({{DNNL_ARG_SRC, x.const_data_ptr()},
              {DNNL_ARG_WEIGHTS, packed.const_data_ptr()},
              {DNNL_ARG_BIAS, shift_.const_data_ptr()},
              {kResidualArgument, residual.defined() ? residual.const_data_ptr() : nullptr},
              {DNNL_ARG_DST, y.data_ptr()}});
  return y;
}

}  // namespace lockstep
