#include "testing/simulated_gpus/census.h"

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <mutex>

#include "absl/strings/str_cat.h"
#include "distributed/base/activity.h"

namespace lockstep::simulated {
namespace {

struct Key {
  int64_t step;
  std::string activity;
  std::string kind;
  std::string name;

  auto operator<=>(const Key&) const = default;
};

struct Census {
  std::mutex mutex;
  std::map<Key, int64_t> counts;
};

Census& TheCensus() {
  static auto* const census = new Census;  // Threads may still use it as the process exits.
  return *census;
}

void WriteCensus() {
  const char* const folder = std::getenv("SIMULATED_CENSUS");
  const std::lock_guard lock(TheCensus().mutex);
  if (folder == nullptr || TheCensus().counts.empty()) return;
  std::ofstream file(absl::StrCat(folder, "/", getpid(), ".tsv"));
  for (const auto& [key, count] : TheCensus().counts) {
    file << absl::StrCat(key.step, "\t", key.activity, "\t", key.kind, "\t", key.name, "\t", count,
                         "\n");
  }
}

[[maybe_unused]] const int kWritesAtExit = std::atexit(WriteCensus);

}  // namespace

void Count(std::string_view kind, std::string_view name) {
  const Status status = CurrentStatus();
  const std::lock_guard lock(TheCensus().mutex);
  TheCensus().counts[{status.step, status.activity, std::string(kind), std::string(name)}] += 1;
}

std::map<std::string, int64_t> TakeCounts(std::string_view kind) {
  std::map<std::string, int64_t> taken;
  const std::lock_guard lock(TheCensus().mutex);
  std::erase_if(TheCensus().counts, [&](const auto& entry) {
    if (entry.first.kind == kind) taken[entry.first.name] += entry.second;
    return entry.first.kind == kind;
  });
  return taken;
}

}  // namespace lockstep::simulated
