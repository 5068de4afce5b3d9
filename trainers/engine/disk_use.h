#ifndef LOCKSTEP_TRAINERS_ENGINE_DISK_USE_H_
#define LOCKSTEP_TRAINERS_ENGINE_DISK_USE_H_

#include <filesystem>

#include "trainers/engine/task.h"
#include "trainers/run/run_options.h"

namespace lockstep {

// Returns about how many bytes the run's folder holds at its fullest.
int64_t ExpectedBytes(const Task& task, const RunOptions& options);

// Says how much a large run will write, and warns if the disk has less room than that.
void CheckDiskSpace(const Task& task, const RunOptions& options,
                    const std::filesystem::path& folder);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_DISK_USE_H_
