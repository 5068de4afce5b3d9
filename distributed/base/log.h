// All output of a job, through glog. c10 and glog both define LOG and CHECK, and the last one
// included wins silently, so only log.cc sees glog's macros and everything else calls these.

#ifndef LOCKSTEP_DISTRIBUTED_BASE_LOG_H_
#define LOCKSTEP_DISTRIBUTED_BASE_LOG_H_

#include <string_view>

namespace lockstep {

// From now on, warnings name `rank` (if the world has several), and only rank 0 prints
// what the whole job has in common.
void SetLogRank(int rank, int world_size);

// A line on standard output. Rank 0 only.
void LogProgress(std::string_view line);

// 0 unless this is rank 0 and standard output is a terminal.
int TerminalColumns();

// A line at the bottom of that terminal, which the next output of any kind replaces.
void ShowStatusLine(std::string_view line);

// A warning about the job, which every rank would give. Rank 0 only.
void LogJobWarning(std::string_view message);

// About this process, on standard error.
void LogWarning(std::string_view message);

// On standard error. The message says which rank it is about.
void LogError(std::string_view message);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_BASE_LOG_H_
