#include "distributed/stop_signal.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace lockstep {
namespace {

std::atomic<int> pending_signal;
std::atomic<bool> interrupted;

void Record(int signal) {
  int none = 0;
  pending_signal.compare_exchange_strong(none, signal);
}

void RecordOrExit(int signal) {
  if (signal == SIGINT && interrupted.exchange(true)) _exit(kSignalExitBase + SIGINT);
  Record(signal);
}

}  // namespace

void CatchStopSignals(bool is_spawned_rank) {
  struct sigaction action{};
  action.sa_handler = is_spawned_rank ? Record : RecordOrExit;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) sigaction(signal, &action, nullptr);
}

int PendingStopSignal() { return pending_signal; }

}  // namespace lockstep
