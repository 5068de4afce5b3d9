// What is done to an image to make one view of it, and the published choices.

#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_AUGMENT_RECIPE_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_AUGMENT_RECIPE_H_

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/vision/image_size.h"
#include "trainers/data/image/augment/resize.h"

namespace lockstep {

// Factors are drawn from 1 - x to 1 + x, and the hue's turn from -x to x.
struct ColorJitter {
  double probability = 0;
  double brightness = 0;
  double contrast = 0;
  double saturation = 0;
  double hue = 0;
};

// The default is the evaluation view: resize the short side, and keep the centre.
struct ViewRecipe {
  // Returns the view's size in a loader that is given `loaders_size`.
  Size SizeIn(Size loaders_size, int patch_size = 1) const;

  std::optional<Size> size;
  double side_fraction =
      1;  // Without a size, each side is this much of the loader's, in whole patches.
  bool random_crop = false;  // A random crop is also flipped, half of the time.
  double min_crop_area = 0.08;
  double max_crop_area = 1;
  Interpolation interpolation = Interpolation::kBilinear;
  // The BYOL authors' crop, jitter and blur, in place of torchvision's and Pillow's. The same
  // numbers mean other things there.
  bool byol_authors = false;
  ColorJitter jitter;
  double grey_probability = 0;
  bool grey_before_jitter = false;
  double blur_probability = 0;
  double solarize_probability = 0;
  bool vertical_flip = false;
  bool quarter_turns = false;
  // torchvision's RandAugment applies this many operations, at a magnitude from 0 to 30.
  int rand_augment_operations = 0;
  int rand_augment_magnitude = 9;

  // A random crop that is squashed or padded has about the proportions of its image, and otherwise
  // those of the view.
  ResizeMode resize = ResizeMode::kCrop;
  std::array<uint8_t, 3> border = {};  // It is the colour of the padding.
  // These are for the evaluation view, and mean what they do in a model's Preprocessing.
  std::optional<Size> resized;
  bool crop_rounds_down = false;
};

// The user's changes to a recipe.
struct ViewOverrides {
  void ApplyTo(std::vector<ViewRecipe>& views) const;

  std::optional<ColorJitter> jitter;  // Its probability is for views that had none.
  std::optional<double> grey_probability;
  std::optional<double> blur_probability;
  std::optional<double> min_crop_area;  // Local crops keep their own.
  bool vertical_flip = false;
  bool quarter_turns = false;
};

struct MultiCrop {
  std::pair<double, double> global_area = {0.4, 1};
  std::pair<double, double> local_area = {0.05, 0.4};
  int local_crops = 8;
  std::optional<int> local_side;
};

std::vector<ViewRecipe> AdaptViews();
std::vector<ViewRecipe> DinoViews(const MultiCrop& crops = {});  // The two global ones come first.
std::vector<ViewRecipe> DistillViews();
std::vector<ViewRecipe> MocoV3Views();
std::vector<ViewRecipe> MocoV1Views();
std::vector<ViewRecipe> MocoV2Views();
std::vector<ViewRecipe> ByolViews();  // These follow EMAN's main_byol.py.
std::vector<ViewRecipe> ByolPaperViews();
std::vector<ViewRecipe> SimclrViews();
std::vector<ViewRecipe> ProbeViews();
std::vector<ViewRecipe> RandAugmentViews();

// Returns all of those, and the evaluation view, by the names that flags give them.
std::vector<std::pair<std::string, std::vector<ViewRecipe>>> NamedRecipes();

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_AUGMENT_RECIPE_H_
