// Turns SIGINT, SIGTERM, SIGHUP and SIGUSR1 into a request to stop, which a training loop reads
// between steps. Signal handlers belong to the process, so this state does too.

#ifndef LOCKSTEP_DISTRIBUTED_BASE_SIGNALS_H_
#define LOCKSTEP_DISTRIBUTED_BASE_SIGNALS_H_

namespace lockstep {

// A process that a signal stopped exits with this plus the signal's number, as shells report it.
inline constexpr int kSignalExitBase = 128;

// Installs the handlers. A second SIGINT ends the process at once, unless it is a spawned rank,
// which gets each Ctrl-C from both the terminal and its launcher, and dies with the launcher.
void CatchStopSignals(bool is_spawned_rank);

// Returns the first signal caught, or 0.
int PendingStopSignal();

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_BASE_SIGNALS_H_
