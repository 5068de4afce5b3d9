#include "trainers/run/report/scalars.h"

#include <cmath>

namespace lockstep {

std::map<std::string, double> ScalarsOf(const Value& line) {
  const std::string& kind = line.At("kind").AsString();
  std::string prefix = line.Or("name", kind).AsString() + "/";
  if (kind == "test") prefix.insert(0, "final/");
  // An evaluation set may be named as the training curves are.
  if (kind == "eval" && prefix.starts_with("train/")) prefix.insert(0, "eval/");

  std::map<std::string, double> scalars;
  for (const auto& [key, value] : line.AsDict()) {
    const bool is_number = value.If<double>() != nullptr || value.If<int64_t>() != nullptr;
    if (is_number && key.AsString() != "step" && std::isfinite(value.AsNumber()))
      scalars[prefix + key.AsString()] = value.AsNumber();
  }
  return scalars;
}

}  // namespace lockstep
