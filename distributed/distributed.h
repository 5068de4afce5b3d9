// All that a program needs to train its own model on many ranks. docs/library.md is the guide.

#ifndef LOCKSTEP_DISTRIBUTED_DISTRIBUTED_H_
#define LOCKSTEP_DISTRIBUTED_DISTRIBUTED_H_

#include "distributed/base/activity.h"     // IWYU pragma: export
#include "distributed/base/input_error.h"  // IWYU pragma: export
#include "distributed/ddp.h"               // IWYU pragma: export
#include "distributed/device.h"            // IWYU pragma: export
#include "distributed/launch.h"            // IWYU pragma: export
#include "distributed/optimizer_shards.h"  // IWYU pragma: export
#include "distributed/stop_signal.h"       // IWYU pragma: export
#include "distributed/sync_batch_norm.h"   // IWYU pragma: export

#endif  // LOCKSTEP_DISTRIBUTED_DISTRIBUTED_H_
