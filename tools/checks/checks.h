#ifndef LOCKSTEP_TOOLS_CHECKS_CHECKS_H_
#define LOCKSTEP_TOOLS_CHECKS_CHECKS_H_

#include <functional>
#include <string>
#include <vector>

#include "distributed/launch.h"
#include "tools/checks/trial.h"
namespace lockstep {

struct Check {
  std::string name;
  // Returns what it measured, and throws if that is wrong.
  std::function<std::string()> run;
  std::string obstacle;  // If set, why this machine cannot run it.
};

// With no GPUs, the CPU stands in for one, which rehearses the checks themselves.
std::vector<Check> ChecksOfOneMachine(const Trials& trials, int gpus);

// Holds each collective on the rank's device to its closed form, and times a large all-reduce.
// Throws if one is wrong.
std::string CheckCollectives(const Rank& rank);

}  // namespace lockstep

#endif  // LOCKSTEP_TOOLS_CHECKS_CHECKS_H_
