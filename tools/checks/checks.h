#ifndef LOCKSTEP_TOOLS_CHECKS_CHECKS_H_
#define LOCKSTEP_TOOLS_CHECKS_CHECKS_H_

#include <functional>
#include <string>
#include <vector>

#include "tools/checks/trial.h"

namespace lockstep {

struct Check {
  std::string name;
  // Returns what it measured, and throws if that is wrong.
  std::function<std::string()> run;
  std::string obstacle;  // If set, why this machine cannot run it.
};

// With no GPUs, the CPU stands in for one, which rehearses the checks themselves. `trials` must
// outlive them.
std::vector<Check> ChecksOfOneMachine(Trials& trials, int gpus);

}  // namespace lockstep

#endif  // LOCKSTEP_TOOLS_CHECKS_CHECKS_H_
