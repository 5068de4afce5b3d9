#include "models/vision/preprocessing.h"

#include <algorithm>
#include <cmath>

#include "distributed/base/input_error.h"
#include "models/io/json.h"

namespace lockstep {
namespace {

constexpr int64_t kBilinear = 2, kBicubic = 3;  // These are Pillow's numbers.

int Side(const Value& value) {
  if (value.AsInt() < 1 || value.AsInt() > 8192)
    throw InputError("its image size is ", value.AsInt());
  return static_cast<int>(value.AsInt());
}

// Takes a number, or {"height": n, "width": n}.
int SquareSide(const Value& size, const char* key) {
  if (size.If<Value::Dict>() == nullptr) return Side(size);
  if (size.Find("height") == nullptr ||
      ToJson(size.Or("height", {})) != ToJson(size.Or("width", {}))) {
    throw InputError("its ", key, " is ", ToJson(size), ", and only squares are supported");
  }
  return Side(size.At("height"));
}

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
  return input;
}

}  // namespace

Preprocessing Preprocessing::FromTimm(const Value& settings) {
  const Value::List size = settings.Or("input_size", Value::List{3, 224, 224}).AsList();
  if (size.size() != 3 || size[0].AsInt() != 3 || size[1].AsInt() != size[2].AsInt()) {
    throw InputError("its input_size is ", ToJson(size),
                     ", and only squares of 3 channels are supported");
  }
  const std::string interpolation = settings.Or("interpolation", "bicubic").AsString();
  const std::string mode = settings.Or("crop_mode", "center").AsString();
  if (interpolation != "bicubic" && interpolation != "bilinear")
    throw InputError("its interpolation ", interpolation, " is not supported");
  if (mode != "center" && mode != "squash")
    throw InputError("its crop_mode ", mode, " is not supported");
  const Normalization usual;
  return Checked({Side(size[1]),
                  {Triple(settings.Or("mean", {}), "mean", usual.mean),
                   Triple(settings.Or("std", {}), "std", usual.std)},
                  interpolation == "bicubic",
                  settings.Or("crop_pct", 0.875).AsNumber(),
                  mode == "squash"});
}

Preprocessing Preprocessing::FromTransformers(const Value& settings,
                                              const std::string& model_type) {
  const std::string usual = model_type.starts_with("vit") ? "ViT"
                            : model_type == "deit"        ? "DeiT"
                            : model_type == "resnet"      ? "ConvNext"
                                                          : "Bit";
  const std::string type =
      settings.Or("image_processor_type", settings.Or("feature_extractor_type", usual)).AsString();
  const bool is_vit =
      type.starts_with("ViTImage") || type.starts_with("ViTFeature") || type == "ViT";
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
    input.normalization = {Triple(settings.Or("image_mean", {}), "image_mean", {0.5, 0.5, 0.5}),
                           Triple(settings.Or("image_std", {}), "image_std", {0.5, 0.5, 0.5})};
  }
  const double scale = 255 * (settings.Or("do_rescale", true).AsBool()
                                  ? settings.Or("rescale_factor", 1.0 / 255).AsNumber()
                                  : 1);
  for (size_t i = 0; i < 3 && std::abs(scale - 1) > 1e-9; ++i) {
    input.normalization.mean[i] /= scale;
    input.normalization.std[i] /= scale;
  }

  const Value size = settings.Or("size", is_convnext ? 384 : is_deit ? 256 : 224);
  input.squash = size.If<Value::Dict>() != nullptr
                     ? size.Find("shortest_edge") == nullptr
                     : settings.Or("default_to_square", is_vit || is_deit).AsBool();
  if (!size.Or("longest_edge", {}).IsNone())
    throw InputError("its size has a longest_edge, which is not supported");
  const int resized =
      input.squash ? SquareSide(size, "size") : Side(size.Or("shortest_edge", size));
  input.image_size = resized;
  if (is_convnext) {
    input.squash = resized >= 384;
    if (!input.squash) input.crop_fraction = settings.Or("crop_pct", 0.875).AsNumber();
  } else if (settings.Or("do_center_crop", !is_vit).AsBool()) {
    input.image_size = SquareSide(settings.Or("crop_size", 224), "crop_size");
    input.crop_fraction = static_cast<double>(input.image_size) / resized;
  } else if (!input.squash) {
    throw InputError("its do_center_crop must be true, as only square inputs are supported");
  }
  return Checked(input);
}

Value::Dict Preprocessing::ToTimm() const {
  // timm rounds the quotient down.
  double fraction = static_cast<double>(image_size) / short_side();
  while (std::floor(image_size / fraction) < short_side()) fraction = std::nextafter(fraction, 0);
  return {{"input_size", Value::List{3, image_size, image_size}},
          {"interpolation", bicubic ? "bicubic" : "bilinear"},
          {"crop_pct", fraction},
          {"crop_mode", squash ? "squash" : "center"},
          {"mean", ListOf(normalization.mean)},
          {"std", ListOf(normalization.std)}};
}

Value::Dict Preprocessing::ToTransformers() const {
  const auto square = [](int side) { return Value::Dict{{"height", side}, {"width", side}}; };
  return {{"image_processor_type", "BitImageProcessor"},
          {"do_convert_rgb", true},
          {"do_resize", true},
          {"size", squash ? square(short_side()) : Value::Dict{{"shortest_edge", short_side()}}},
          {"resample", bicubic ? kBicubic : kBilinear},
          {"do_center_crop", true},
          {"crop_size", square(image_size)},
          {"do_rescale", true},
          {"rescale_factor", 1.0 / 255},
          {"do_normalize", true},
          {"image_mean", ListOf(normalization.mean)},
          {"image_std", ListOf(normalization.std)}};
}

Preprocessing Preprocessing::AtSize(int side) const {
  Preprocessing other = *this;
  other.image_size = side;
  if (side != image_size && side <= kLargestUncropped) other.crop_fraction.reset();
  return other;
}

int Preprocessing::short_side() const {
  if (crop_fraction) return static_cast<int>(image_size / *crop_fraction + 1e-9);
  return image_size <= kLargestUncropped ? image_size
                                         : static_cast<int>(std::nearbyint(image_size * 8.0 / 7));
}

}  // namespace lockstep
