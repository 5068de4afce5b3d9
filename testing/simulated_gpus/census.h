// Counts what a process asks of its simulated GPUs.
//
// If SIMULATED_CENSUS names a folder, the counts go to PID.tsv there at exit. Each line holds the
// step, the activity, the kind, the name and the count.

#ifndef LOCKSTEP_TESTING_SIMULATED_GPUS_CENSUS_H_
#define LOCKSTEP_TESTING_SIMULATED_GPUS_CENSUS_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace lockstep::simulated {

inline constexpr char kCall[] = "call";        // An operator of ATen's or of ours that launches.
inline constexpr char kWait[] = "wait";        // The host waits for the device, as in a read-back.
inline constexpr char kNccl[] = "nccl";        // A collective of NCCL.
inline constexpr char kGraph[] = "graph";      // A replay, whose calls are counted too.
inline constexpr char kContext[] = "context";  // It is named by the GPU's number.

void Count(std::string_view kind, std::string_view name);

// Returns the counts of one kind by name, and forgets them.
std::map<std::string, int64_t> TakeCounts(std::string_view kind);

}  // namespace lockstep::simulated

#endif  // LOCKSTEP_TESTING_SIMULATED_GPUS_CENSUS_H_
