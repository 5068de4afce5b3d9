#ifndef LOCKSTEP_TRAINERS_ENGINE_ON_EACH_NODE_H_
#define LOCKSTEP_TRAINERS_ENGINE_ON_EACH_NODE_H_

#include <optional>

#include "distributed/base/activity.h"
#include "distributed/launch.h"

namespace lockstep {

// One rank of each node calls open(false), and may download. The others then call open(true), and
// take what it has fetched. Communicates.
template <typename Open>
auto OpenOnEachNode(const Rank& rank, const Open& open) {
  const Activity activity("opening the model");
  std::optional<decltype(open(false))> model;
  if (rank.topology.local_rank == 0) model = open(/*fetched=*/false);
  rank.group.Barrier();
  return model ? std::move(*model) : open(/*fetched=*/true);
}

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_ON_EACH_NODE_H_
