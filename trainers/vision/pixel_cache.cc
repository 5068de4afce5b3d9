#include "trainers/vision/pixel_cache.h"

#include <cmath>

#include "models/vision/image_size.h"
#include "trainers/data/image/augment/recipe.h"
#include "trainers/data/image/augment/view.h"
#include "trainers/data/image/cached_images.h"
#include "trainers/vision/eval/features.h"

namespace lockstep {
namespace {

constexpr int64_t kBytesOfNode = int64_t{2} << 30;  // Each of the two sets may take so many.

// Decoding costs little where an image has fewer pixels than this, or hardly more than are needed.
bool IsWorthKeeping(Size whole, Size needed) {
  constexpr size_t kLeastArea = size_t{256} * 256;
  return whole.area() >= std::max(kLeastArea, 2 * needed.area());
}

}  // namespace

void CachePixels(double least_crop_area, ImageSetup& setup) {
  const int64_t bytes = kBytesOfNode / setup.context.rank.topology.local_size;
  const ViewRecipe view = EvaluationView(setup.architecture.input);
  const Size input = setup.image_size();

  // A copy keeps its proportions, and the smallest crop of it still has the input's pixels.
  const auto for_crops = [input, least_crop_area](Size whole) {
    const double scale =
        std::max(1.0 * input.width / whole.width, 1.0 * input.height / whole.height) /
        std::sqrt(least_crop_area);
    const auto scaled = [&](int side) {
      return static_cast<int>(std::ceil(side * std::min(1.0, scale)));
    };
    const Size needed{scaled(whole.width), scaled(whole.height)};
    return IsWorthKeeping(whole, needed) ? needed : whole;
  };
  setup.train_pixels = CacheImages(setup.data.train, for_crops, view.interpolation, bytes);
  if (!setup.data.val || view.resize == ResizeMode::kCrop) return;

  // A copy is just what evaluation resizes the image to, so the scores are those of predict.
  const auto as_evaluated = [view, box = setup.architecture.input.resized()](Size whole) {
    const Size needed = view.resize == ResizeMode::kPad ? FitWithin(whole, box) : box;
    return IsWorthKeeping(whole, needed) ? needed : whole;
  };
  setup.val_pixels = CacheImages(setup.data.val, as_evaluated, view.interpolation, bytes);
}

}  // namespace lockstep
