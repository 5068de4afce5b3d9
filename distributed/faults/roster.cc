#include "distributed/faults/roster.h"

namespace lockstep {

void Reject(const Roster& roster) {
  for (Lifeline late; (late = Accept(roster.listener)).open();) late.Send({"full", roster.attempt});
}

}  // namespace lockstep
