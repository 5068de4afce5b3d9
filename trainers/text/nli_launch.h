#ifndef LOCKSTEP_TRAINERS_TEXT_NLI_LAUNCH_H_
#define LOCKSTEP_TRAINERS_TEXT_NLI_LAUNCH_H_

#include "distributed/launch_plan.h"

namespace lockstep {

// The ANLI scripts' -n, -g and -nr.
struct NodeFlags {
  int nodes = 1;
  int ranks_per_node = 1;
  int node_rank = 0;
};

// Has `launch` start this node's ranks. Several nodes meet at MASTER_ADDR and MASTER_PORT, unless
// there is a dist_url. Throws InputError.
void ApplyNodeFlags(const NodeFlags& flags, const Environment& environment, LaunchOptions& launch);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_NLI_LAUNCH_H_
