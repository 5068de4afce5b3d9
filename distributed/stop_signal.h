#ifndef LOCKSTEP_DISTRIBUTED_STOP_SIGNAL_H_
#define LOCKSTEP_DISTRIBUTED_STOP_SIGNAL_H_

// The public header of PendingStopSignal, which the launcher and the watchdog also use.

#include "distributed/base/signals.h"  // IWYU pragma: export

#endif  // LOCKSTEP_DISTRIBUTED_STOP_SIGNAL_H_
