#include "distributed/base/topology.h"

#include <algorithm>
#include <map>

namespace lockstep {

Topology TopologyOf(int rank, const std::vector<std::string>& node_of_rank) {
  const std::string& node = node_of_rank.at(rank);
  std::map<std::string, int> sizes;
  for (const std::string& name : node_of_rank) ++sizes[name];
  const int local_size = sizes[node];
  return {
      .rank = rank,
      .world_size = static_cast<int>(node_of_rank.size()),
      .local_rank =
          static_cast<int>(std::count(node_of_rank.begin(), node_of_rank.begin() + rank, node)),
      .local_size = local_size,
      .nodes = static_cast<int>(sizes.size()),
      .even = std::ranges::all_of(sizes, [&](const auto& n) { return n.second == local_size; }),
  };
}

Topology TopologyOf(int rank, int world_size, int ranks_per_node) {
  return {rank, world_size, rank % ranks_per_node, ranks_per_node, world_size / ranks_per_node};
}

std::string RanksText(const std::vector<int>& ranks) {
  std::string text = ranks.size() == 1 ? "rank " : "ranks ";
  for (size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    text += (first > 0 ? ", " : "") + std::to_string(ranks[first]);
    if (last > first) text += (last > first + 1 ? "-" : ", ") + std::to_string(ranks[last]);
  }
  return text;
}

}  // namespace lockstep
