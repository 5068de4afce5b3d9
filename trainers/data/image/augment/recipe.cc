#include "trainers/data/image/augment/recipe.h"

namespace lockstep {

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
  return {
      {"moco_v1", MocoV1Views()},          {"moco_v2", MocoV2Views()},    {"byol", ByolViews()},
      {"byol_paper", ByolPaperViews()},    {"simclr", SimclrViews()},     {"probe", ProbeViews()},
      {"randaugment", RandAugmentViews()}, {"evaluation", {ViewRecipe()}}};
}

}  // namespace lockstep
