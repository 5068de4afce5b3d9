#ifndef LOCKSTEP_TRAINERS_ENGINE_CONFIG_H_
#define LOCKSTEP_TRAINERS_ENGINE_CONFIG_H_

#include "distributed/launch.h"
#include "models/weights/value.h"
#include "trainers/engine/command_line.h"

namespace lockstep {

// Every flag with its value, in its own type. Those in `resolved` take the value given there.
Value::Dict OptionsForConfig(const CommandLine& command_line, const Value::Dict& resolved);

Value::Dict WorldForConfig(const LaunchPlan& plan, const Rank& rank);
Value::Dict VersionsForConfig();

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_CONFIG_H_
