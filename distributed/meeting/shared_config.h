// The settings on which all ranks of a job must agree.

#ifndef LOCKSTEP_DISTRIBUTED_MEETING_SHARED_CONFIG_H_
#define LOCKSTEP_DISTRIBUTED_MEETING_SHARED_CONFIG_H_

#include <map>
#include <string>
#include <vector>

#include "distributed/base/fields.h"

namespace lockstep {

// Each key is the name that an error message gives the setting, such as "--lr".
using SharedConfig = std::map<std::string, std::string>;

std::string EncodeSharedConfig(const SharedConfig& config);

// Takes each rank's encoded config. Throws an InputError that names the first rank that differs
// from rank 0, and the settings that differ.
void RequireSameConfig(const std::vector<std::string>& config_of_rank);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_MEETING_SHARED_CONFIG_H_
