#include "trainers/data/image/augment/view.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "models/vision/image_size.h"
#include "trainers/data/image/augment/color.h"
#include "trainers/data/image/augment/rand_augment.h"
#include "trainers/data/image/datasets/layout.h"

namespace lockstep {
namespace {

constexpr double kMaxAspect = 4.0 / 3;
constexpr int kCropAttempts = 10;

// Halves go to the even number, as in Python.
int Round(double value) { return static_cast<int>(std::nearbyint(value)); }

double AspectOf(Size size) { return static_cast<double>(size.width) / size.height; }

// Divides both sides by `ratio`, as timm's ResizeKeepRatio does.
Size Shrunk(Size image, double ratio) {
  return {std::max(1, Round(image.width / ratio)), std::max(1, Round(image.height / ratio))};
}

Rect DrawCrop(Size source, double usual_aspect, const ViewRecipe& recipe, KeyedRandom& random) {
  for (int attempt = 0; attempt < kCropAttempts; ++attempt) {
    const double area = source.area() * random.Uniform(recipe.min_crop_area, recipe.max_crop_area);
    const double aspect = usual_aspect * std::pow(kMaxAspect, random.Uniform(-1, 1));
    int width = Round(std::sqrt(area * aspect));
    int height = Round(std::sqrt(area / aspect));
    if (recipe.byol_authors) {  // They make the first attempt fit.
      width = std::clamp(width, 1, source.width);
      height = std::clamp(height, 1, source.height);
    }
    if (width < 1 || width > source.width || height < 1 || height > source.height) continue;
    const auto y = static_cast<int>(random.Below(source.height - height + 1));
    const auto x = static_cast<int>(random.Below(source.width - width + 1));
    return {x, y, width, height};
  }
  const int width = std::clamp(Round(source.height * usual_aspect * kMaxAspect), 1, source.width);
  const int height = std::clamp(Round(source.width / usual_aspect * kMaxAspect), 1, source.height);
  return {(source.width - width) / 2, (source.height - height) / 2, width, height};
}

// Returns the smallest size of the image's proportions that covers `box`. For a square box it
// rounds down, as torchvision does.
Size Covering(Size image, Size box) {
  if (!box.is_square())
    return Shrunk(image, std::min(1.0 * image.width / box.width, 1.0 * image.height / box.height));
  const int64_t shorter = std::min(image.width, image.height);
  const auto scaled = [&](int64_t length) {
    return static_cast<int>(box.width * length / shorter);
  };
  return {scaled(image.width), scaled(image.height)};
}

// All of the crop is kept.
Geometry WholeGeometry(Rect crop, Size size, ResizeMode resize) {
  const Size resized =
      resize == ResizeMode::kPad ? FitWithin({crop.width, crop.height}, size) : size;
  return {.crop = crop, .resized = resized, .window = {0, 0, resized.width, resized.height}};
}

Geometry CentreGeometry(const ViewRecipe& recipe, Size source, Size size) {
  const Rect all{0, 0, source.width, source.height};
  if (recipe.resize == ResizeMode::kPad) return WholeGeometry(all, size, recipe.resize);
  const Size box = recipe.resized.value_or(UsualBox(size));
  const Size resized = recipe.resize == ResizeMode::kSquash ? box : Covering(source, box);
  const auto margin = [&](int spare) {
    return recipe.crop_rounds_down ? spare / 2 : Round(spare / 2.0);
  };
  return {.crop = all,
          .resized = resized,
          .window = {margin(resized.width - size.width), margin(resized.height - size.height),
                     size.width, size.height}};
}

void DrawRandAugment(const ViewRecipe& recipe, Size size, KeyedRandom& random, View& view) {
  using enum Effect;
  const float level = static_cast<float>(recipe.rand_augment_magnitude) / 30;
  for (int i = 0; i < recipe.rand_augment_operations; ++i) {
    const float signed_level = random.Chance(0.5) ? level : -level;
    const auto shift = [&](int side) {
      return std::trunc(150.0F / 331 * static_cast<float>(side) * signed_level);
    };
    const float factor = 1 + 0.9F * signed_level;
    const std::array<View::Step, 13> steps = {
        {{kShearX, 0.3F * signed_level},
         {kShearY, 0.3F * signed_level},
         {kTranslateX, shift(size.width)},
         {kTranslateY, shift(size.height)},
         {kRotate, 30 * signed_level},
         {kBrightness, factor},
         {kSaturation, factor},
         {kContrast, factor},
         {kSharpness, factor},
         {kPosterize, 8 - std::nearbyint(4 * level)},
         {kSolarizeFrom, 255 - 8.5F * static_cast<float>(recipe.rand_augment_magnitude)},
         {kAutoContrast},
         {kEqualize}}};
    // One more choice leaves the image as it is.
    if (const int64_t choice = random.Below(steps.size() + 1); choice < std::ssize(steps))
      view.steps.push_back(steps[choice]);
  }
}

void DrawJitter(const ViewRecipe& recipe, KeyedRandom& random, View& view) {
  const ColorJitter& jitter = recipe.jitter;
  if (!random.Chance(jitter.probability)) return;
  const auto around = [&](double centre, double reach) {
    return static_cast<float>(random.Uniform(centre - reach, centre + reach));
  };
  std::array<View::Step, 4> steps = {{{Effect::kBrightness, around(1, jitter.brightness)},
                                      {Effect::kContrast, around(1, jitter.contrast)},
                                      {Effect::kSaturation, around(1, jitter.saturation)},
                                      {Effect::kHue, around(0, jitter.hue)}}};
  if (recipe.byol_authors) {
    steps = {{{Effect::kBrightnessOffset, steps[0].amount - 1},
              {Effect::kChannelContrast, steps[1].amount},
              {Effect::kHsvSaturation, steps[2].amount},
              {Effect::kExactHue, steps[3].amount}}};
  }
  random.Shuffle(steps);
  view.steps.insert(view.steps.end(), steps.begin(), steps.end());
}

}  // namespace

Size FitWithin(Size image, Size box) {
  return Shrunk(image, std::max(1.0 * image.width / box.width, 1.0 * image.height / box.height));
}

View DrawView(const ViewRecipe& recipe, Size source, Size size, KeyedRandom& random) {
  View view{.border = recipe.border};
  if (recipe.resize == ResizeMode::kPad) view.canvas = size;
  if (recipe.random_crop) {
    const double aspect = AspectOf(recipe.resize == ResizeMode::kCrop ? size : source);
    view.geometry = WholeGeometry(DrawCrop(source, aspect, recipe, random), size, recipe.resize);
    view.geometry.flip = random.Chance(0.5);
  } else {
    view.geometry = CentreGeometry(recipe, source, size);
  }
  view.geometry.interpolation = recipe.interpolation;

  const bool grey = random.Chance(recipe.grey_probability);
  if (grey && recipe.grey_before_jitter) view.steps.push_back({Effect::kGrey});
  DrawJitter(recipe, random, view);
  if (grey && !recipe.grey_before_jitter) view.steps.push_back({Effect::kGrey});
  if (random.Chance(recipe.blur_probability)) {
    view.steps.push_back({recipe.byol_authors ? Effect::kExactBlur : Effect::kBlur,
                          static_cast<float>(random.Uniform(0.1, 2.0))});
  }
  if (random.Chance(recipe.solarize_probability)) view.steps.push_back({Effect::kSolarize});
  DrawRandAugment(recipe, size, random, view);
  if ((recipe.vertical_flip || recipe.quarter_turns) && random.Chance(0.5))
    view.steps.push_back({Effect::kVerticalFlip});
  if (recipe.quarter_turns && random.Chance(0.5)) view.steps.push_back({Effect::kTranspose});
  return view;
}

void ViewRenderer::Render(const RgbxImage& source, const View& view, uint8_t* rgb) {
  resizer_.Resize(source, view.geometry, image_);
  for (const View::Step& step : view.steps) Apply(step);
  if (!view.canvas) return JoinPlanes(image_, rgb);

  const Size canvas = *view.canvas, size = image_.size();
  JoinPlanes(image_, Reserve(unpadded_, 3 * size.area()));
  for (size_t pixel = 0; pixel < canvas.area(); ++pixel)
    std::ranges::copy(view.border, rgb + 3 * pixel);
  const ptrdiff_t left = (canvas.width - size.width) / 2, top = (canvas.height - size.height) / 2;
  for (ptrdiff_t y = 0; y < size.height; ++y)
    std::copy_n(&unpadded_[3 * y * size.width], 3 * size.width,
                rgb + 3 * ((top + y) * canvas.width + left));
}

void ViewRenderer::Apply(const View::Step& step) {
  const auto warp = [&](const std::array<double, 6>& matrix) {
    std::swap(image_, spare_);
    Warp(matrix, spare_, image_);
  };
  switch (step.effect) {
    case Effect::kBrightness:
      return AdjustBrightness(step.amount, image_);
    case Effect::kContrast:
      return AdjustContrast(step.amount, image_);
    case Effect::kSaturation:
      return AdjustSaturation(step.amount, image_);
    case Effect::kHue:
      return AdjustHue(step.amount, image_);
    case Effect::kGrey:
      return MakeGrey(image_);
    case Effect::kBlur:
      return blurrer_.BoxGaussian(step.amount, image_);
    case Effect::kSolarize:
      return Solarize(image_);
    case Effect::kBrightnessOffset:
      return OffsetBrightness(step.amount, image_);
    case Effect::kChannelContrast:
      return AdjustChannelContrast(step.amount, image_);
    case Effect::kHsvSaturation:
      return AdjustHsv(0, step.amount, image_);
    case Effect::kExactHue:
      return AdjustHsv(step.amount, 1, image_);
    case Effect::kExactBlur:
      return blurrer_.ExactGaussian(step.amount, image_);
    case Effect::kShearX:
      return warp({1, step.amount, 0, 0, 1, 0});
    case Effect::kShearY:
      return warp({1, 0, 0, step.amount, 1, 0});
    case Effect::kTranslateX:
      return warp({1, 0, -step.amount, 0, 1, 0});
    case Effect::kTranslateY:
      return warp({1, 0, 0, 0, 1, -step.amount});
    case Effect::kRotate:
      return warp(Rotation(step.amount, image_.size()));
    case Effect::kSharpness:
      std::swap(image_, spare_);
      return AdjustSharpness(step.amount, spare_, image_);
    case Effect::kPosterize:
      return Posterize(static_cast<int>(step.amount), image_);
    case Effect::kSolarizeFrom:
      return SolarizeFrom(step.amount, image_);
    case Effect::kAutoContrast:
      return AutoContrast(image_);
    case Effect::kEqualize:
      return Equalize(image_);
    case Effect::kVerticalFlip:
      return warp({1, 0, 0, 0, -1, 1.0 * image_.size().height});
    case Effect::kTranspose:
      return warp({0, 1, 0, 1, 0, 0});
  }
}

}  // namespace lockstep
