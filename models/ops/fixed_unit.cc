#include "models/ops/fixed_unit.h"

#include "models/ops/convolution.h"
#include "models/ops/cpu/convolution/folded.h"
#include "models/ops/cpu/convolution/winograd.h"
#include "models/ops/cpu/operands.h"
#include "models/ops/cpu/packed/int8_layer.h"
#include "models/ops/cpu/packed/packed_weights.h"
#include "models/ops/cpu/product.h"
#include "models/ops/plain/pixel_rows.h"

namespace lockstep {
namespace {

constexpr auto kChannelsLast = at::MemoryFormat::ChannelsLast;

// With fewer input channels, quantising costs more time than the product saves.
constexpr int64_t kLeastInt8Channels = 64;
// With more, Winograd's method spends too long on its weights, for the few images of a pass.
constexpr int64_t kMostWinogradChannels = 128;

// Returns the layer that `make` gives for the norm's scale and shift.
auto Packed(const FixedUnit& unit, PackedWeights::Form form, const auto& make) {
  return PackedWeights::Of(unit.weight, form, [&] {
    const BatchNormState& norm = unit.norm;
    const at::Tensor scale = norm.weight * (norm.running_var + norm.epsilon).rsqrt();
    return make(scale, norm.bias - norm.running_mean * scale);
  });
}

Epilogue Converted(const Epilogue& epilogue, const auto& convert) {
  return {epilogue.residual.defined() ? convert(epilogue.residual) : at::Tensor(),
          epilogue.activation};
}

// The result is in bfloat16, as the passes between the products are bound by memory.
at::Tensor InInt8(const ConvolutionShape& shape, const at::Tensor& x, const FixedUnit& unit,
                  const Epilogue& epilogue) {
  if (shape.kernel > 1) {
    const auto layer = Packed(unit, PackedWeights::Form::kInt8,
                              [&](const at::Tensor& scale, const at::Tensor& shift) {
                                return Int8Convolution(shape, unit.weight, scale, shift);
                              });
    const auto dense = [](const at::Tensor& maps) { return maps.contiguous(kChannelsLast); };
    return (*layer)(shape, dense(x), Converted(epilogue, dense));
  }

  // Each pixel is a row, with a scale of its own.
  const auto layer = Packed(unit, PackedWeights::Form::kInt8,
                            [&](const at::Tensor& scale, const at::Tensor& shift) {
                              return Int8Linear(unit.weight.flatten(1), scale, shift);
                            });
  const at::Tensor sampled = x.slice(2, 0, {}, shape.stride).slice(3, 0, {}, shape.stride);
  return MapsOf((*layer)(PixelRows(sampled), Converted(epilogue, PixelRows), at::kBFloat16),
                sampled.size(2), sampled.size(3));
}

}  // namespace

std::optional<at::Tensor> ConvolvePacked(const at::Tensor& x, const FixedUnit& unit,
                                         const Epilogue& epilogue) {
  const PackedWeights* const packed = PackedWeights::InUse();
  if (packed == nullptr || at::GradMode::is_enabled() || !IsCpuActivations(x) ||
      !IsCpuFloat(unit.weight))
    return std::nullopt;
  if (packed->convolve) return packed->convolve(x, unit, epilogue);

  const ConvolutionShape shape = ShapeOf(x, unit.weight, unit.stride);
  if (shape.groups > 1) return std::nullopt;
  if (PackedWeights::Quantizes() && shape.in >= kLeastInt8Channels)
    return InInt8(shape, x, unit, epilogue);

  // In float32, Lockstep's own kernels are the faster without AVX-512, and so is Winograd's method.
  const bool is_bf16 = SuitsBf16Product(x, unit.weight);
  const bool has_faster_way =
      MultiplySuitsProcessor() || (SuitsWinograd(shape) && shape.in <= kMostWinogradChannels);
  if (!is_bf16 && (has_faster_way || !IsPlainCpuFloat(unit.weight))) return std::nullopt;
  const auto layer = Packed(unit, PackedWeights::Form::kFolded,
                            [&](const at::Tensor& scale, const at::Tensor& shift) {
                              return FoldedConvolution(unit.weight, scale, shift);
                            });
  const auto dense = [&](const at::Tensor& maps) {
    return maps.to(is_bf16 ? at::kBFloat16 : at::kFloat).contiguous(kChannelsLast);
  };
  return (*layer)(shape, dense(x), Converted(epilogue, dense));
}

}  // namespace lockstep
