#include "models/io/removed_on_signal.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <filesystem>

namespace lockstep {
namespace {

// This state is global to the process, as a signal's handler is.
std::array<std::atomic<const char*>, 64> paths_to_remove;

void RemoveAndEnd(int number) {
  for (const std::atomic<const char*>& slot : paths_to_remove) {
    if (const char* const path = slot.load()) unlink(path);
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void Exchange(const char* old, const char* now) {
  for (std::atomic<const char*>& slot : paths_to_remove) {
    if (const char* expected = old; slot.compare_exchange_strong(expected, now)) return;
  }
}

}  // namespace

RemovedOnSignal::RemovedOnSignal(std::filesystem::path path) : path_(std::move(path)) {
  Exchange(nullptr, path_.c_str());
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_DFL)
      std::signal(number, RemoveAndEnd);
  }
}

RemovedOnSignal::~RemovedOnSignal() { Exchange(path_.c_str(), nullptr); }

}  // namespace lockstep
