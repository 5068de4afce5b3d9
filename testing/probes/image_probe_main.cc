// Lets the Python tests drive the image code. Answers each JSON line on standard input with one:
//
//   {"draw": RECIPE, "view": 0, "size": [w, h], "side": 224, "count": 9}  ->  [VIEW, ...]
//   {"render": PATH, "view": VIEW or null}  ->  {"size": [w, h], "rgb": HEX} or {"error": TEXT}
//   {"list": FOLDER}                        ->  [[NAME, LABEL], ...]

#include <algorithm>
#include <array>
#include <iostream>
#include <map>

#include "absl/strings/escaping.h"
#include "distributed/base/input_error.h"
#include "models/io/json.h"
#include "trainers/data/image/augment/view.h"
#include "trainers/data/image/datasets/image_files.h"
#include "trainers/data/image/datasets/image_folder.h"

namespace lockstep {
namespace {

// In the order of Effect.
constexpr std::array<std::string_view, 22> kEffects = {"brightness",
                                                       "contrast",
                                                       "saturation",
                                                       "hue",
                                                       "grey",
                                                       "blur",
                                                       "solarize",
                                                       "brightness_offset",
                                                       "channel_contrast",
                                                       "hsv_saturation",
                                                       "exact_hue",
                                                       "exact_blur",
                                                       "ShearX",
                                                       "ShearY",
                                                       "TranslateX",
                                                       "TranslateY",
                                                       "Rotate",
                                                       "Sharpness",
                                                       "Posterize",
                                                       "Solarize",
                                                       "AutoContrast",
                                                       "Equalize"};

int Item(const Value& list, int i) { return static_cast<int>(list.AsList().at(i).AsInt()); }
Size ToSize(const Value& v) { return {Item(v, 0), Item(v, 1)}; }
Rect ToRect(const Value& v) { return {Item(v, 0), Item(v, 1), Item(v, 2), Item(v, 3)}; }
Value FromSize(Size size) { return Value::List{size.width, size.height}; }
Value FromRect(Rect rect) { return Value::List{rect.x, rect.y, rect.width, rect.height}; }

View ToView(const Value& value) {
  View view{{ToRect(value.At("crop")), ToSize(value.At("resized")), ToRect(value.At("window")),
             value.At("bicubic").AsBool() ? Interpolation::kBicubic : Interpolation::kBilinear,
             value.At("flip").AsBool()}};
  for (const auto& [name, amount] : value.At("steps").AsDict()) {
    const auto effect = std::ranges::find(kEffects, name.AsString()) - kEffects.begin();
    view.steps.push_back({static_cast<Effect>(effect), static_cast<float>(amount.AsNumber())});
  }
  return view;
}

Value FromView(const View& view) {
  Value::Dict steps;
  for (const auto& [effect, amount] : view.steps) {
    steps.emplace_back(std::string(kEffects.at(static_cast<int>(effect))),
                       static_cast<double>(amount));
  }
  const auto& [crop, resized, window, interpolation, flip] = view.geometry;
  return Value::Dict{{"crop", FromRect(crop)},
                     {"resized", FromSize(resized)},
                     {"window", FromRect(window)},
                     {"bicubic", interpolation == Interpolation::kBicubic},
                     {"flip", flip},
                     {"steps", steps}};
}

Value Draw(const Value& request) {
  const auto named = NamedRecipes();
  const ViewRecipe recipe = std::map(named.begin(), named.end())
                                .at(request.At("draw").AsString())
                                .at(request.At("view").AsInt());
  Value::List views;
  for (int64_t sample = 0; sample < request.At("count").AsInt(); ++sample) {
    KeyedRandom random(RandomUse::kAugmentation, {0, 0, sample, 0});
    views.push_back(FromView(
        DrawView(recipe, ToSize(request.At("size")), Size::Of(request.At("side")), random)));
  }
  return views;
}

PixelOptions PixelOptionsOf(const Value& request) {
  PixelOptions options{.exif_rotate = request.Or("exif_rotate", false).AsBool()};
  if (const Value* range = request.Find("pixel_range")) {
    options.pixel_range = {range->AsList().at(0).AsNumber(), range->AsList().at(1).AsNumber()};
  }
  const Value bands = request.Or("bands", Value::List());
  for (const Value& band : bands.AsList()) options.bands.push_back(static_cast<int>(band.AsInt()));
  return options;
}

Value Render(const Value& request) {
  RgbxImage image;
  ImageFiles("", {.names = {request.At("render").AsString()}}, PixelOptionsOf(request))
      .Read(0, image, nullptr);
  const Rect whole{0, 0, image.size().width, image.size().height};
  const bool has_view = request.At("view").If<Value::Dict>() != nullptr;
  const View view = has_view ? ToView(request.At("view")) : View{{whole, image.size(), whole}};
  const Size size{view.geometry.window.width, view.geometry.window.height};
  std::string rgb(3 * size.area(), '\0');
  ViewRenderer().Render(image, view, reinterpret_cast<uint8_t*>(rgb.data()));
  return Value::Dict{{"size", FromSize(size)}, {"rgb", absl::BytesToHexString(rgb)}};
}

Value List(const Value& request) {
  FileStamps stamps;
  const Catalog catalog = ListByClass(request.At("list").AsString(), "", stamps);
  Value::List files;
  for (size_t i = 0; i < catalog.names.size(); ++i)
    files.emplace_back(Value::List{catalog.names[i], catalog.labels[i]});
  return files;
}

Value Answer(const Value& request) {
  try {
    if (request.Find("draw") != nullptr) return Draw(request);
    return request.Find("list") != nullptr ? List(request) : Render(request);
  } catch (const InputError& error) {
    return Value::Dict{{"error", error.what()}};
  }
}

}  // namespace
}  // namespace lockstep

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << lockstep::ToJson(lockstep::Answer(lockstep::ParseJson(line).value())) << "\n";
  }
}
