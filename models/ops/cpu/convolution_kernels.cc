#include <map>
#include <oneapi/dnnl/dnnl.hpp>
#include <string_view>
#include <vector>

#include "models/ops/cpu/primitives.h"

namespace lockstep {
namespace {

using dnnl::memory;
using Tag = memory::format_tag;

constexpr auto kFloat = memory::data_type::f32;
constexpr auto kDirect = dnnl::algorithm::convolution_direct;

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

struct Kernel {
  dnnl::primitive convolution;
  dnnl::reorder reorder;  // It converts weights to the packed layout, or a gradient from it.
  memory::desc x, y, weight, packed_weight, scratch;
};

// A buffer that only grows, shared by all kernels.
class Workspace {
 public:
  memory For(const memory::desc& layout, const dnnl::engine& engine) {
    const auto size = static_cast<int64_t>(layout.get_size());
    if (!bytes_ || size > size_)
      bytes_ = memory({{size_ = size + 1}, memory::data_type::u8, Tag::a}, engine);
    return {layout, engine, bytes_.get_data_handle()};
  }

 private:
  memory bytes_;
  int64_t size_ = 0;
};

class Kernels {
 public:
  void Run(Pass pass, const ConvolutionShape& shape, const float* x, const float* weight,
           const float* y) {
    auto found = kernels_.find({pass, shape});
    if (found == kernels_.end())
      found = kernels_.emplace(std::pair(pass, shape), Make(pass, shape)).first;
    const Kernel& kernel = found->second;
    const auto wrap = [&](const memory::desc& layout, const float* data) {
      return memory(layout, engine_, const_cast<float*>(data));
    };
    memory plain = wrap(kernel.weight, weight);
    memory packed = packed_.For(kernel.packed_weight, engine_);
    if (pass != Pass::kWeightGradient) kernel.reorder.execute(stream_, plain, packed);
    kernel.convolution.execute(
        stream_,
        {{pass == Pass::kInputGradient ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC, wrap(kernel.x, x)},
         {pass == Pass::kWeightGradient ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS, packed},
         {pass == Pass::kForward ? DNNL_ARG_DST : DNNL_ARG_DIFF_DST, wrap(kernel.y, y)},
         {DNNL_ARG_SCRATCHPAD, scratch_.For(kernel.scratch, engine_)}});
    if (pass == Pass::kWeightGradient) kernel.reorder.execute(stream_, packed, plain);
    stream_.wait();
  }

 private:
  Kernel Make(Pass pass, const ConvolutionShape& s) const {
    memory::dims sizes = {s.out / s.groups, s.in / s.groups, s.kernel, s.kernel};
    if (s.groups > 1) sizes.insert(sizes.begin(), s.groups);
    Kernel kernel{.x = {{s.batch, s.in, s.height, s.width}, kFloat, Tag::nhwc},
                  .y = {{s.batch, s.out, s.Scaled(s.height), s.Scaled(s.width)}, kFloat, Tag::nhwc},
                  .weight = {sizes, kFloat, s.groups > 1 ? Tag::gohwi : Tag::ohwi}};
    const memory::desc any(sizes, kFloat, Tag::any);
    const memory::dims strides(2, s.stride);
    const memory::dims padding(2, s.kernel / 2);
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    const auto describe_forward = [&] {
      return dnnl::convolution_forward::primitive_desc(engine_, dnnl::prop_kind::forward_training,
                                                       kDirect, kernel.x, any, kernel.y, strides,
                                                       padding, padding, attributes);
    };
    const auto forward = describe_forward();  // The backward descriptors keep a pointer to it.
    const auto describe = [&]() -> dnnl::primitive_desc {
      if (pass == Pass::kForward) return describe_forward();
      if (pass == Pass::kInputGradient) {
        return dnnl::convolution_backward_data::primitive_desc(engine_, kDirect, kernel.x, any,
                                                               kernel.y, strides, padding, padding,
                                                               forward, attributes);
      }
      return dnnl::convolution_backward_weights::primitive_desc(engine_, kDirect, kernel.x, any,
                                                                kernel.y, strides, padding, padding,
                                                                forward, attributes);
    };
    dnnl::primitive_desc chosen = describe();
    if (s.in <= kNarrow && !SkipToDirectKernel(chosen)) chosen = describe();
    const bool gives_weights = pass == Pass::kWeightGradient;
    kernel.convolution = dnnl::primitive(chosen);
    kernel.packed_weight = gives_weights ? chosen.diff_weights_desc(0) : chosen.weights_desc(0);
    kernel.scratch = chosen.scratchpad_desc();
    kernel.reorder = dnnl::reorder({engine_, gives_weights ? kernel.packed_weight : kernel.weight,
                                    engine_, gives_weights ? kernel.weight : kernel.packed_weight});
    return kernel;
  }

  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  std::map<std::pair<Pass, ConvolutionShape>, Kernel> kernels_;
  Workspace packed_;
  Workspace scratch_;
};

Kernels& ThisThreadsKernels() {
  thread_local Kernels kernels;
  return kernels;
}

}  // namespace

void ConvolutionForward(const ConvolutionShape& shape, const float* x, const float* weight,
                        float* y) {
  ThisThreadsKernels().Run(Pass::kForward, shape, x, weight, y);
}

void ConvolutionInputGradient(const ConvolutionShape& shape, const float* dy, const float* weight,
                              float* dx) {
  ThisThreadsKernels().Run(Pass::kInputGradient, shape, dx, weight, dy);
}

void ConvolutionWeightGradient(const ConvolutionShape& shape, const float* dy, const float* x,
                               float* d_weight) {
  ThisThreadsKernels().Run(Pass::kWeightGradient, shape, x, d_weight, dy);
}

}  // namespace lockstep
