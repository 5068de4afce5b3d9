#include "trainers/text/nli_launch.h"

#include "absl/strings/numbers.h"
#include "distributed/base/input_error.h"

namespace lockstep {

void ApplyNodeFlags(const NodeFlags& flags, const Environment& environment, LaunchOptions& launch) {
  if (launch.world_size || launch.rank || launch.nproc_per_node) {
    throw InputError(
        "-n, -g and -nr replace --world_size, --nproc_per_node and --rank; use one set");
  }
  if (flags.node_rank >= flags.nodes) {
    throw InputError("--node_rank=", flags.node_rank,
                     " needs a --num_nodes above it; nodes count from 0");
  }
  launch.multiprocessing_distributed = true;
  launch.world_size = flags.nodes;
  launch.rank = flags.node_rank;
  launch.nproc_per_node = flags.ranks_per_node;
  if (flags.nodes == 1 || !launch.dist_url.empty()) return;

  const auto variable = [&](const char* name) { return std::string(Variable(environment, name)); };
  Endpoint endpoint{.host = variable("MASTER_ADDR")};
  if (endpoint.host.empty())
    throw InputError("several nodes need MASTER_ADDR, the address of node 0");
  if (!absl::SimpleAtoi(variable("MASTER_PORT"), &endpoint.port) || endpoint.port < 1 ||
      endpoint.port > 65535) {
    endpoint.port = kDefaultPort;
    launch.warnings.push_back(absl::StrCat("MASTER_PORT is '", variable("MASTER_PORT"),
                                           "', which is no port, so ", kDefaultPort, " is used"));
  }
  launch.dist_url = endpoint.ToString();
}

}  // namespace lockstep
