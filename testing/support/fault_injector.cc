// Linked into a trainer, this makes one rank fail as an activity starts:
//
//   LOCKSTEP_FAULT="KIND RANK STEP ACTIVITY"   KIND is kill, freeze, block or throw
//   LOCKSTEP_FAULT_MARK=FILE                   created at that moment; while it exists, no fault

#include <fcntl.h>

#include <csignal>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

#include "distributed/base/activity.h"
#include "distributed/base/file_descriptor.h"

namespace lockstep {
namespace {

// -1 in the process that only spawns the ranks.
int OwnRank() {
  int rank = -1;
  for (const char* name : {"RANK", "LOCKSTEP_SPAWNED_RANK"}) {
    if (const char* value = std::getenv(name)) std::istringstream(value) >> rank;
  }
  return rank;
}

void Inject(const std::string& kind) {
  if (!FileDescriptor(open(std::getenv("LOCKSTEP_FAULT_MARK"), O_CREAT | O_EXCL | O_CLOEXEC, 0666))
           .valid())
    return;
  if (kind == "throw") throw std::runtime_error("an injected fault");
  if (kind != "block") std::raise(kind == "kill" ? SIGKILL : SIGSTOP);
  while (true) pause();
}

bool Install() {
  const char* const fault = std::getenv("LOCKSTEP_FAULT");
  std::istringstream words(fault != nullptr ? fault : "");
  std::string kind;
  int rank = 0;
  int64_t step = 0;
  std::string activity;
  if (!(words >> kind >> rank >> step >> activity)) return false;
  ObserveActivities([=](const Status& status) {
    if (status.activity == activity && status.step >= step && rank == OwnRank()) Inject(kind);
  });
  return true;
}

[[maybe_unused]] const bool kInstalled = Install();

}  // namespace
}  // namespace lockstep
