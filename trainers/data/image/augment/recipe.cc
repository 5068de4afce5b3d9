#include "trainers/data/image/augment/recipe.h"

#include <algorithm>
#include <cmath>

#include "models/vision/image_size.h"

namespace lockstep {

Size ViewRecipe::SizeIn(Size loaders_size, int patch_size) const {
  const auto side = [&](int loaders) {
    return patch_size *
           std::max(1, static_cast<int>(std::lround(side_fraction * loaders / patch_size)));
  };
  return size.value_or(Size{side(loaders_size.width), side(loaders_size.height)});
}

void ViewOverrides::ApplyTo(std::vector<ViewRecipe>& views) const {
  for (ViewRecipe& view : views) {
    if (const double probability = view.jitter.probability; jitter) {
      view.jitter = *jitter;
      if (probability > 0) view.jitter.probability = probability;
    }
    view.grey_probability = grey_probability.value_or(view.grey_probability);
    view.blur_probability = blur_probability.value_or(view.blur_probability);
    if (view.side_fraction == 1)
      view.min_crop_area = std::min(min_crop_area.value_or(view.min_crop_area), view.max_crop_area);
    view.vertical_flip |= vertical_flip;
    view.quarter_turns |= quarter_turns;
  }
}

std::vector<ViewRecipe> AdaptViews() {
  const ViewRecipe view{
      .random_crop = true, .min_crop_area = 0.2, .jitter = {0.8, 0.3, 0.3, 0.3, 0.03}};
  return {view, view};
}

std::vector<ViewRecipe> DinoViews(const MultiCrop& crops) {
  std::vector<ViewRecipe> views = ByolViews();
  for (ViewRecipe& view : views) {
    std::tie(view.min_crop_area, view.max_crop_area) = crops.global_area;
    view.interpolation = Interpolation::kBicubic;
  }
  ViewRecipe local = views[0];
  if (crops.local_side) local.size = Size::Square(*crops.local_side);
  local.side_fraction = 96.0 / 224;
  std::tie(local.min_crop_area, local.max_crop_area) = crops.local_area;
  local.blur_probability = 0.5;
  views.insert(views.end(), crops.local_crops, local);
  return views;
}

std::vector<ViewRecipe> DistillViews() { return {{.random_crop = true, .min_crop_area = 0.3}}; }

std::vector<ViewRecipe> MocoV3Views() {
  std::vector<ViewRecipe> views = ByolViews();
  for (ViewRecipe& view : views) view.min_crop_area = 0.08;
  return views;
}

std::vector<ViewRecipe> MocoV1Views() {
  const ViewRecipe view{.random_crop = true,
                        .min_crop_area = 0.2,
                        .jitter = {1.0, 0.4, 0.4, 0.4, 0.4},
                        .grey_probability = 0.2,
                        .grey_before_jitter = true};
  return {view, view};
}

std::vector<ViewRecipe> MocoV2Views() {
  const ViewRecipe view{.random_crop = true,
                        .min_crop_area = 0.2,
                        .jitter = {0.8, 0.4, 0.4, 0.4, 0.1},
                        .grey_probability = 0.2,
                        .blur_probability = 0.5};
  return {view, view};
}

std::vector<ViewRecipe> ByolViews() {
  const ViewRecipe first{.random_crop = true,
                         .min_crop_area = 0.2,
                         .jitter = {0.8, 0.4, 0.4, 0.2, 0.1},
                         .grey_probability = 0.2,
                         .blur_probability = 1.0};
  ViewRecipe second = first;
  second.blur_probability = 0.1;
  second.solarize_probability = 0.2;
  return {first, second};
}

std::vector<ViewRecipe> ByolPaperViews() {
  std::vector<ViewRecipe> views = ByolViews();
  for (ViewRecipe& view : views) {
    view.min_crop_area = 0.08;
    view.interpolation = Interpolation::kBicubic;
    view.byol_authors = true;
  }
  return views;
}

std::vector<ViewRecipe> SimclrViews() {
  const ViewRecipe view{.random_crop = true,
                        .jitter = {0.8, 0.8, 0.8, 0.8, 0.2},
                        .grey_probability = 0.2,
                        .blur_probability = 0.5};
  return {view, view};
}

std::vector<ViewRecipe> ProbeViews() { return {{.random_crop = true, .min_crop_area = 0.08}}; }

std::vector<ViewRecipe> RandAugmentViews() {
  return {{.random_crop = true, .rand_augment_operations = 2}};
}

std::vector<std::pair<std::string, std::vector<ViewRecipe>>> NamedRecipes() {
  return {{"moco_v1", MocoV1Views()},
          {"moco_v2", MocoV2Views()},
          {"byol", ByolViews()},
          {"byol_paper", ByolPaperViews()},
          {"simclr", SimclrViews()},
          {"probe", ProbeViews()},
          {"moco_v3", MocoV3Views()},
          {"dino", DinoViews()},
          {"adapt", AdaptViews()},
          {"distill", DistillViews()},
          {"randaugment", RandAugmentViews()},
          {"evaluation", {ViewRecipe()}}};
}

}  // namespace lockstep
