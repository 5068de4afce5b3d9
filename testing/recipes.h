#ifndef LOCKSTEP_TESTING_RECIPES_H_
#define LOCKSTEP_TESTING_RECIPES_H_

#include <map>
#include <string>
#include <vector>

#include "trainers/data/image/recipe.h"

namespace lockstep {

// The names by which the Python tests ask for a recipe.
inline std::vector<ViewRecipe> ViewsNamed(const std::string& name) {
  const std::map<std::string, std::vector<ViewRecipe>> recipes = {
      {"moco_v1", MocoV1Views()},       {"moco_v2", MocoV2Views()}, {"byol", ByolViews()},
      {"byol_paper", ByolPaperViews()}, {"probe", ProbeViews()},    {"evaluation", {ViewRecipe()}}};
  return recipes.at(name);
}

}  // namespace lockstep

#endif  // LOCKSTEP_TESTING_RECIPES_H_
