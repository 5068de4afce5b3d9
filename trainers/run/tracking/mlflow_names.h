// How a run's numbers and settings are spelled within MLflow's rules.

#ifndef LOCKSTEP_TRAINERS_RUN_TRACKING_MLFLOW_NAMES_H_
#define LOCKSTEP_TRAINERS_RUN_TRACKING_MLFLOW_NAMES_H_

#include <map>
#include <string>
#include <string_view>

#include "models/io/value.h"

namespace lockstep {

// Returns a name that MLflow takes for a metric or a parameter. Punctuation that it refuses becomes
// an underscore, and a byte beyond ASCII an underscore and two hexadecimal digits.
std::string MlflowKey(std::string_view name);

// Returns the entries of config.json that have a value, as short texts. An option keeps its name,
// and the other keys are such as "world.nodes".
std::map<std::string, std::string> MlflowParameters(const Value& config);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RUN_TRACKING_MLFLOW_NAMES_H_
