#include "trainers/data/image/recipe.h"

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

}  // namespace lockstep
