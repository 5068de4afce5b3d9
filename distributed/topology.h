#ifndef LOCKSTEP_DISTRIBUTED_TOPOLOGY_H_
#define LOCKSTEP_DISTRIBUTED_TOPOLOGY_H_

#include <string>
#include <vector>

namespace lockstep {

// Where one rank stands in the job.
struct Topology {
  int rank = 0;
  int world_size = 1;
  int local_rank = 0;
  int local_size = 1;  // Ranks on this rank's node.
  int nodes = 1;
  bool even = true;  // Every node has as many ranks.
};

// Works it out from the name of each rank's node.
Topology TopologyOf(int rank, const std::vector<std::string>& node_of_rank);

// For nodes that each run `ranks_per_node` consecutive ranks, whatever they are called.
Topology TopologyOf(int rank, int world_size, int ranks_per_node);

// Such as "rank 3" or "ranks 0, 2, 4-7", from ascending numbers.
std::string RanksText(const std::vector<int>& ranks);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_TOPOLOGY_H_
