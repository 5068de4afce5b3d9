#include "distributed/base/signals.h"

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
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN)
    sigaction(SIGHUP, &action, nullptr);  // nohup's SIG_IGN stays in force.
  // Ctrl-C also ends the `tee` that the log is piped to, and the run must still save.
  std::signal(SIGPIPE, SIG_IGN);
}

int PendingStopSignal() { return pending_signal; }

}  // namespace lockstep
