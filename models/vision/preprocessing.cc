#include "models/vision/preprocessing.h"

#include <algorithm>
#include <cmath>

#include "distributed/base/input_error.h"
#include "models/io/json.h"
#include "models/vision/image_size.h"

namespace lockstep {
namespace {

constexpr int64_t kBilinear = 2, kBicubic = 3;  // These are Pillow's numbers.

int Side(const Value& value) {
  if (value.AsInt() < 1 || value.AsInt() > kMaxImageSize)
    throw InputError("its image size is ", value.AsInt());
  return static_cast<int>(value.AsInt());
}

// Takes a number, or {"height": h, "width": w}.
Size SizeIn(const Value& size, const char* key) {
  if (size.If<Value::Dict>() == nullptr) return Size::Square(Side(size));
  if (size.Or("height", {}).IsNone() || size.Or("width", {}).IsNone())
    throw InputError("its ", key, " is ", ToJson(size), ", and needs a height and a width");
  return {Side(size.At("width")), Side(size.At("height"))};
}

// They are timm's names, in the order of ResizeMode.
constexpr std::array<std::string_view, 3> kCropModes = {"center", "squash", "border"};

std::array<double, 3> Triple(const Value& values, const char* key,
                             const std::array<double, 3>& otherwise) {
  if (values.IsNone()) return otherwise;
  const Value::List list =
      values.If<Value::List>() != nullptr ? values.AsList() : Value::List(3, values);
  if (list.size() != 3)
    throw InputError("its ", key, " has ", list.size(), " channels, and only 3 are supported");
  return {list[0].AsNumber(), list[1].AsNumber(), list[2].AsNumber()};
}

Value::List ListOf(const std::array<double, 3>& values) { return {values.begin(), values.end()}; }

Preprocessing Checked(const Preprocessing& input) {
  if (std::ranges::min(input.normalization.std) <= 0)
    throw InputError("its standard deviation is not positive");
  if (input.crop_fraction > 1 || input.crop_fraction.value_or(1) < 0.1) {
    throw InputError("it crops ", *input.crop_fraction,
                     " of the resized image, and only 0.1 to 1 is supported");
  }
  if (input.resize == ResizeMode::kPad && input.crop_fraction != 1)
    throw InputError("it pads an image and then crops it, which is not supported");
  return input;
}

}  // namespace

Preprocessing Preprocessing::FromTimm(const Value& settings) {
  const Value::List size = settings.Or("input_size", Value::List{3, 224, 224}).AsList();
  if (size.size() != 3 || size[0].AsInt() != 3) {
    throw InputError("its input_size is ", ToJson(size), ", and only 3 channels are supported");
  }
  const std::string interpolation = settings.Or("interpolation", "bicubic").AsString();
  const std::string mode = settings.Or("crop_mode", "center").AsString();
  if (interpolation != "bicubic" && interpolation != "bilinear")
    throw InputError("its interpolation ", interpolation, " is not supported");
  const auto resize = std::ranges::find(kCropModes, mode) - kCropModes.begin();
  if (resize == std::ssize(kCropModes))
    throw InputError("its crop_mode ", mode, " is not supported");
  const Normalization usual;
  return Checked({{Side(size[2]), Side(size[1])},
                  {Triple(settings.Or("mean", {}), "mean", usual.mean),
                   Triple(settings.Or("std", {}), "std", usual.std)},
                  interpolation == "bicubic",
                  settings.Or("crop_pct", 0.875).AsNumber(),
                  static_cast<ResizeMode>(resize)});
}

Preprocessing Preprocessing::FromTransformers(const Value& settings,
                                              const std::string& model_type) {
  const std::string usual = model_type.starts_with("vit") ? "ViT"
                            : model_type == "dinov3_vit"  ? "DINOv3ViT"
                            : model_type == "deit"        ? "DeiT"
                            : model_type == "resnet" || model_type.starts_with("convnext")
                                ? "ConvNext"
                                : "Bit";
  const std::string type =
      settings.Or("image_processor_type", settings.Or("feature_extractor_type", usual)).AsString();
  const bool is_dinov3 = type.starts_with("DINOv3ViT");
  const bool is_vit =
      is_dinov3 || type.starts_with("ViTImage") || type.starts_with("ViTFeature") || type == "ViT";
  const bool is_bit = type.starts_with("Bit"), is_deit = type.starts_with("DeiT");
  const bool is_convnext = type.starts_with("ConvNext");
  if (!is_vit && !is_bit && !is_deit && !is_convnext)
    throw InputError("its image processor ", type, " is not supported");
  const int64_t resample = settings.Or("resample", is_vit ? kBilinear : kBicubic).AsInt();
  if (resample != kBilinear && resample != kBicubic)
    throw InputError("its resample ", resample, " is not supported");
  if (!settings.Or("do_resize", true).AsBool()) throw InputError("its do_resize must be true");
  if (is_bit && (settings.Find("image_mean") == nullptr || settings.Find("image_std") == nullptr))
    throw InputError("it has no image_mean and image_std");

  Preprocessing input{.normalization = {{0, 0, 0}, {1, 1, 1}},
                      .bicubic = resample == kBicubic,
                      .crop_fraction = 1,
                      .crop_rounds_down = true};
  if (settings.Or("do_normalize", true).AsBool()) {
    const Normalization otherwise = is_dinov3 ? Normalization() : kHalfAndHalf;
    input.normalization = {Triple(settings.Or("image_mean", {}), "image_mean", otherwise.mean),
                           Triple(settings.Or("image_std", {}), "image_std", otherwise.std)};
  }
  const double scale = 255 * (settings.Or("do_rescale", true).AsBool()
                                  ? settings.Or("rescale_factor", 1.0 / 255).AsNumber()
                                  : 1);
  for (size_t i = 0; i < 3 && std::abs(scale - 1) > 1e-9; ++i) {
    input.normalization.mean[i] /= scale;
    input.normalization.std[i] /= scale;
  }

  const Value size = settings.Or("size", is_convnext ? 384 : is_deit ? 256 : 224);
  bool squashes = size.If<Value::Dict>() != nullptr
                      ? size.Find("shortest_edge") == nullptr
                      : settings.Or("default_to_square", is_vit || is_deit).AsBool();
  if (!size.Or("longest_edge", {}).IsNone())
    throw InputError("its size has a longest_edge, which is not supported");
  const Size resized = SizeIn(squashes ? size : size.Or("shortest_edge", size), "size");
  input.image_size = resized;
  if (is_convnext) {
    squashes = resized.height >= 384;
    if (!squashes) input.crop_fraction = settings.Or("crop_pct", 0.875).AsNumber();
  } else if (settings.Or("do_center_crop", !is_vit).AsBool()) {
    input.image_size = SizeIn(settings.Or("crop_size", 224), "crop_size");
    input.crop_fraction = static_cast<double>(input.image_size.height) / resized.height;
  } else if (!squashes) {
    throw InputError("its do_center_crop must be true, as only inputs of one size are supported");
  }
  if (squashes) input.resize = ResizeMode::kSquash;
  if (Checked(input).resized() != resized && !is_convnext)
    throw InputError("its size and its crop_size have other proportions, which is not supported");
  return input;
}

Value::Dict Preprocessing::ToTimm() const {
  // timm rounds the quotient down.
  const Size box = resized();
  double fraction =
      std::min(1.0 * image_size.height / box.height, 1.0 * image_size.width / box.width);
  while (std::floor(image_size.height / fraction) < box.height ||
         std::floor(image_size.width / fraction) < box.width)
    fraction = std::nextafter(fraction, 0);
  return {{"input_size", Value::List{3, image_size.height, image_size.width}},
          {"interpolation", bicubic ? "bicubic" : "bilinear"},
          {"crop_pct", fraction},
          {"crop_mode", std::string(kCropModes[static_cast<size_t>(resize)])},
          {"mean", ListOf(normalization.mean)},
          {"std", ListOf(normalization.std)}};
}

Value::Dict Preprocessing::ToTransformers() const {
  if (resize == ResizeMode::kPad || (resize == ResizeMode::kCrop && !image_size.is_square())) {
    throw InputError("transformers' image processors cannot ",
                     resize == ResizeMode::kPad ? "pad" : "crop to an oblong",
                     " as this model needs; export it as ONNX, or for timm");
  }
  const auto sides = [](Size size) {
    return Value::Dict{{"height", size.height}, {"width", size.width}};
  };
  return {
      {"image_processor_type", "BitImageProcessor"},
      {"do_convert_rgb", true},
      {"do_resize", true},
      {"size", resize == ResizeMode::kSquash ? sides(resized())
                                             : Value::Dict{{"shortest_edge", resized().height}}},
      {"resample", bicubic ? kBicubic : kBilinear},
      {"do_center_crop", true},
      {"crop_size", sides(image_size)},
      {"do_rescale", true},
      {"rescale_factor", 1.0 / 255},
      {"do_normalize", true},
      {"image_mean", ListOf(normalization.mean)},
      {"image_std", ListOf(normalization.std)}};
}

Preprocessing Preprocessing::AtSize(Size size) const {
  Preprocessing other = *this;
  other.image_size = size;
  if (size != image_size && IsSmall(size) && crop_fraction)
    other.crop_fraction = resize == ResizeMode::kCrop ? std::nullopt : std::optional(1.0);
  return other;
}

Preprocessing Preprocessing::ResizedBy(ResizeMode mode) const {
  Preprocessing other = *this;
  other.resize = mode;
  if (mode != ResizeMode::kCrop) other.crop_fraction = 1;
  return other;
}

Size Preprocessing::resized() const {
  if (!crop_fraction) return UsualBox(image_size);
  const auto side = [&](int cropped) { return static_cast<int>(cropped / *crop_fraction + 1e-9); };
  return {side(image_size.width), side(image_size.height)};
}

}  // namespace lockstep
