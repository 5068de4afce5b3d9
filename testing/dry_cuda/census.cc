#include "testing/dry_cuda/census.h"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "testing/dry_cuda/devices.h"

namespace lockstep::dry {
namespace {

struct Counts {
  int64_t launches = 0;
  int64_t replays = 0;
  int64_t waits = 0;
  int64_t host_ns = 0;  // This is the processor time of the threads that launch.
};

struct Census {
  pid_t pid = 0;  // A forked child that launches nothing has no census.
  Counts now;
  std::vector<Counts> at_reads;
  std::map<std::string, int64_t, std::less<>> names;
  int64_t reserved_bytes = 0;
  int64_t peak_bytes = 0;
};

Census& TheCensus() {
  static auto& census = *new Census;
  return census;
}

[[gnu::destructor]] void WriteCensus() {
  const char* const folder = std::getenv("DRY_CENSUS");
  const Census& census = TheCensus();
  if (folder == nullptr || census.pid != getpid()) return;
  const auto lock = Lock();

  rapidjson::StringBuffer text;
  rapidjson::Writer json(text);
  const auto add = [&](const char* key, int64_t count) {
    return json.Key(key) && json.Int64(count);
  };
  json.StartObject();
  add("peak_bytes", census.peak_bytes);

  json.Key("names");
  json.StartObject();
  for (const auto& [name, count] : census.names) add(name.c_str(), count);
  json.EndObject();

  json.Key("at_reads");
  json.StartArray();
  for (const Counts& counts : census.at_reads) {
    json.StartObject();
    add("launches", counts.launches);
    add("replays", counts.replays);
    add("waits", counts.waits);
    add("host_ns", counts.host_ns);
    json.EndObject();
  }
  json.EndArray();
  json.EndObject();
  std::ofstream(std::string(folder) + "/" + std::to_string(census.pid) + ".json")
      << text.GetString();
}

}  // namespace

void CountLaunch(std::string_view name, bool is_captured) {
  Census& census = TheCensus();
  if (census.pid == 0) census.pid = getpid();
  const auto known = census.names.find(name);
  ++(known != census.names.end() ? known->second : census.names[std::string(name)]);
  census.now.launches += is_captured ? 0 : 1;
  census.now.replays += name == "cudaGraphLaunch" ? 1 : 0;

  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  const int64_t thread_ns = time.tv_sec * 1'000'000'000 + time.tv_nsec;
  thread_local int64_t counted_ns = 0;
  census.now.host_ns += thread_ns - std::exchange(counted_ns, thread_ns);
}

void CountWait() { ++TheCensus().now.waits; }

void CountRead() { TheCensus().at_reads.push_back(TheCensus().now); }

void CountReservedBytes(int64_t change) {
  Census& census = TheCensus();
  census.reserved_bytes += change;
  census.peak_bytes = std::max(census.peak_bytes, census.reserved_bytes);
}

// Lockstep's programs, and Python's child processes, end without running destructors.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
extern "C" void _exit(int code) {
  WriteCensus();
  for (;;) syscall(SYS_exit_group, code);
}
extern "C" void _Exit(int code) noexcept { _exit(code); }
// NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)

}  // namespace lockstep::dry
