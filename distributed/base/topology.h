#ifndef LOCKSTEP_DISTRIBUTED_BASE_TOPOLOGY_H_
#define LOCKSTEP_DISTRIBUTED_BASE_TOPOLOGY_H_

#include <string>
#include <vector>

namespace lockstep {

struct Topology {
  int rank = 0;
  int world_size = 1;
  int local_rank = 0;
  int local_size = 1;  // This many ranks run on this rank's node.
  int nodes = 1;
  bool even = true;  // All nodes have the same number of ranks.
};

Topology TopologyOf(int rank, const std::vector<std::string>& node_of_rank);

// This overload is for nodes that each run `ranks_per_node` consecutive ranks.
Topology TopologyOf(int rank, int world_size, int ranks_per_node);

// Formats ascending numbers as text such as "rank 3" or "ranks 0, 2, 4-7".
std::string RanksText(const std::vector<int>& ranks);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_BASE_TOPOLOGY_H_
