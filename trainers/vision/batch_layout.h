// How large an image trainer's batch is, and over which slices batch norm takes its statistics.

#ifndef LOCKSTEP_TRAINERS_VISION_BATCH_LAYOUT_H_
#define LOCKSTEP_TRAINERS_VISION_BATCH_LAYOUT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "distributed/base/topology.h"

namespace lockstep {

struct BatchLayout {
  int64_t global_batch_size = 0;
  int64_t bn_groups = 1;
  std::vector<std::string> warnings;
};

struct BatchOptions {
  int64_t batch_size = 256;  // For each node.
  std::optional<int64_t> global_batch_size;
  std::optional<int64_t> bn_groups;
  // The default for a single rank, if the batch allows it. Otherwise there is a group per rank.
  int64_t single_rank_groups = 1;
  bool trains_batch_norm = true;
  bool size_was_given = false;
  // That of the run being continued. It wins over the options above.
  std::optional<BatchLayout> saved;
};

// Throws InputError.
BatchLayout PlanBatch(const BatchOptions& options, const Topology& topology);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_BATCH_LAYOUT_H_
