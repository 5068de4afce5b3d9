#include "models/ops/cuda/bindings.h"

#include <torch/types.h>

#include "models/ops/cuda/batch_norm_kernels.h"
#include "models/ops/cuda/operators.h"
#include "models/ops/cuda/pixel_kernels.h"

namespace lockstep::gpu {
namespace {

using In = Operators::In;

// Checks the tensors of one batch norm call, as a kernel cannot, and turns them into pointers,
// which are null for undefined tensors. It keeps the input's device current while it lives.
class Call {
 public:
  Call(In x, int64_t groups) : x_(x), guard_(x.device()) {
    TORCH_CHECK(x.dim() == 2 || x.dim() == 4, "batch norm takes [N, C] or [N, C, H, W]");
    TORCH_CHECK(groups > 0 && x.size(0) % groups == 0, "the groups must divide the batch");
    const int64_t rows = x.numel() / x.size(1) / groups;
    TORCH_CHECK(rows < 1 << 30, "a batch norm group has too many rows for Lockstep's kernel");
    grid = BatchNormGrid::For(TypeOf(x.scalar_type()), groups, rows, x.size(1),
                              CurrentTarget(x.device()));
  }

  at::Tensor NewActivations() const { return at::empty(x_.sizes(), x_.options(), format()); }
  at::Tensor New(at::IntArrayRef shape, at::ScalarType type = at::kFloat) const {
    return at::empty(shape, x_.options().dtype(type));
  }

  void* Activations(In tensor) const {
    if (!tensor.defined()) return nullptr;
    TORCH_CHECK(tensor.sizes() == x_.sizes() && tensor.dtype() == x_.dtype() &&
                    tensor.device() == x_.device() && tensor.is_contiguous(format()) &&
                    reinterpret_cast<uintptr_t>(tensor.const_data_ptr()) % kVectorBytes == 0,
                "activations must be channels-last, aligned, and like the input");
    return tensor.data_ptr();
  }

  template <typename T>
  T* Array(In tensor, int64_t count, at::ScalarType type = at::kFloat) const {
    if (!tensor.defined()) return nullptr;
    TORCH_CHECK(tensor.nbytes() == count * sizeof(T) && tensor.scalar_type() == type &&
                    tensor.device() == x_.device() && tensor.is_contiguous(),
                "batch norm was given an unfit tensor: ", tensor.toString(), tensor.sizes());
    return static_cast<T*>(tensor.data_ptr());
  }

  float* PerChannel(In tensor) const { return Array<float>(tensor, grid.channels); }
  uint8_t* Mask(In tensor) const { return Array<uint8_t>(tensor, grid.MaskBytes(), at::kByte); }
  template <typename T>
  T* PerGroup(In tensor, int64_t parts = 1) const {
    return Array<T>(tensor, grid.groups * parts * grid.channels);
  }
  template <typename Partial>
  Parts<Partial> PartsOf(In tensor) const {
    const int count = tensor.defined() ? tensor.size(1) : 0;
    return {PerGroup<Partial>(tensor, count), count};
  }

  BatchNormSaved Saved(In dy, In statistics, In mask) const {
    return {Activations(dy), Activations(x_), PerGroup<Statistics>(statistics), Mask(mask)};
  }

  template <typename Partial, typename Input>
  at::Tensor Reduce(const Input& input, bool join) const {
    constexpr int64_t kFloats = sizeof(Partial) / sizeof(float);
    at::Tensor parts = New({grid.groups, grid.parts, grid.channels, kFloats});
    LaunchReduce(grid, input, PerGroup<Partial>(parts, grid.parts));
    if (grid.parts <= (join ? 1 : kMaxPartsToJoinInPlace)) return parts;
    at::Tensor joined = New({grid.groups, 1, grid.channels, kFloats});
    LaunchJoin(grid, PartsOf<Partial>(parts), PerGroup<Partial>(joined));
    return joined;
  }

  BatchNormGrid grid;

 private:
  at::MemoryFormat format() const {
    return x_.dim() == 4 ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous;
  }

  In x_;
  c10::DeviceGuard guard_;
};

at::Tensor BatchNormMoments(In x, int64_t groups, bool join) {
  const Call call(x, groups);
  return call.Reduce<Moments>(call.Activations(x), join);
}

std::tuple<at::Tensor, at::Tensor, at::Tensor> Forward(In x, In residual, In moments, In weight,
                                                       In bias, In running_mean, In running_var,
                                                       In num_batches_tracked, double momentum,
                                                       double epsilon, bool relu, bool save_mask) {
  const Call call(x, moments.defined() ? moments.size(0) : 1);
  const at::Tensor y = call.NewActivations();
  const at::Tensor statistics = call.New({call.grid.groups, call.grid.channels, 3});
  const at::Tensor mask = save_mask ? call.New({call.grid.MaskBytes()}, at::kByte) : at::Tensor();
  LaunchForward(call.grid,
                {.x = call.Activations(x),
                 .residual = call.Activations(residual),
                 .moments = call.PartsOf<Moments>(moments),
                 .weight = call.PerChannel(weight),
                 .bias = call.PerChannel(bias),
                 .running_mean = call.PerChannel(running_mean),
                 .running_var = call.PerChannel(running_var),
                 .num_batches_tracked = call.Array<int64_t>(num_batches_tracked, 1, at::kLong),
                 .momentum = static_cast<float>(momentum),
                 .epsilon = static_cast<float>(epsilon),
                 .relu = relu,
                 .y = call.Activations(y),
                 .statistics = call.PerGroup<Statistics>(statistics),
                 .mask = call.Mask(mask)});
  return {y, statistics, mask};
}

at::Tensor BatchNormGradientSums(In dy, In x, In statistics, In mask, bool join) {
  const Call call(x, statistics.size(0));
  return call.Reduce<GradientSums>(call.Saved(dy, statistics, mask), join);
}

std::tuple<at::Tensor, at::Tensor, at::Tensor, at::Tensor> Backward(In dy, In x, In statistics,
                                                                    In mask, In weight,
                                                                    In local_sums, In batch_sums,
                                                                    bool with_residual) {
  const Call call(x, statistics.size(0));
  const at::Tensor dx = call.NewActivations();
  const at::Tensor d_residual = with_residual ? call.NewActivations() : at::Tensor();
  const at::Tensor d_weight = call.New({call.grid.channels});
  const at::Tensor d_bias = call.New({call.grid.channels});
  LaunchBackward(call.grid, call.Saved(dy, statistics, mask),
                 {.weight = call.PerChannel(weight),
                  .local_sums = call.PartsOf<GradientSums>(local_sums),
                  .batch_sums = call.PartsOf<GradientSums>(batch_sums),
                  .dx = call.Activations(dx),
                  .d_residual = call.Activations(d_residual),
                  .d_weight = call.PerChannel(d_weight),
                  .d_bias = call.PerChannel(d_bias)});
  return {dx, d_weight, d_bias, d_residual};
}

at::Tensor NormalizePixels(In bytes, at::ArrayRef<double> scale, at::ArrayRef<double> shift,
                           at::ScalarType dtype) {
  TORCH_CHECK(
      bytes.is_contiguous() && bytes.size(-1) == 3 && scale.size() == 3 && shift.size() == 3,
      "pixels must be contiguous, and have three colours");
  const c10::DeviceGuard guard(bytes.device());
  at::Tensor pixels = at::empty(bytes.sizes(), bytes.options().dtype(dtype));
  PixelNormalization normalization{.bytes = bytes.const_data_ptr<uint8_t>(),
                                   .count = bytes.numel(),
                                   .type = TypeOf(dtype),
                                   .pixels = pixels.data_ptr()};
  std::ranges::copy(scale, normalization.scale);
  std::ranges::copy(shift, normalization.shift);
  LaunchNormalizePixels(normalization, CurrentTarget(bytes.device()));
  return pixels;
}

}  // namespace

ElementType TypeOf(at::ScalarType type) {
  TORCH_CHECK(HasKernelsFor(type), "Lockstep has no GPU kernel for ", type);
  if (type == at::kFloat) return ElementType::kFloat32;
  return type == at::kHalf ? ElementType::kFloat16 : ElementType::kBFloat16;
}

void BindOperators(torch::Library& library) {
  BindTransformerOperators(library);
  library.impl("batch_norm_moments", BatchNormMoments);
  library.impl("batch_norm_forward", Forward);
  library.impl("batch_norm_gradient_sums", BatchNormGradientSums);
  library.impl("batch_norm_backward", Backward);
  library.impl("normalize_pixels", NormalizePixels);
}

}  // namespace lockstep::gpu
