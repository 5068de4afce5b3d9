#include "trainers/vision/batch_layout.h"

#include "distributed/base/input_error.h"

namespace lockstep {
namespace {

int64_t RequestedBatch(const BatchOptions& options, const Topology& topology,
                       std::vector<std::string>& warnings) {
  if (options.global_batch_size) return *options.global_batch_size;
  if (!topology.even) {
    throw InputError(
        "the nodes have different numbers of ranks, so a --batch_size for each node "
        "cannot be shared out evenly; use --global_batch_size");
  }
  const int64_t per_rank = options.batch_size / topology.local_size;
  if (per_rank == 0) {
    throw InputError("--batch_size=", options.batch_size, " is less than a node's ",
                     topology.local_size, " ranks; raise it");
  }
  if (per_rank * topology.local_size != options.batch_size) {
    warnings.push_back(absl::StrCat("--batch_size=", options.batch_size, " does not divide among ",
                                    topology.local_size, " ranks, and is rounded down to ",
                                    per_rank * topology.local_size));
  }
  return per_rank * topology.world_size;
}

// Empty if they fit.
std::string WhyGroupsDoNotFit(int64_t groups, int64_t batch, int64_t world_size) {
  if (groups % world_size != 0 && world_size % groups != 0) {
    return absl::StrCat(groups, " is neither a multiple nor a divisor of the ", world_size,
                        " ranks");
  }
  if (groups > world_size && batch % groups != 0) {
    return absl::StrCat("the global batch of ", batch, " does not divide into ", groups, " groups");
  }
  if (batch < 2 * groups || batch < world_size) {
    return absl::StrCat("the global batch of ", batch, " is too small for ", groups, " groups on ",
                        world_size, " ranks: a group needs 2 images, and a rank 1");
  }
  return "";
}

}  // namespace

BatchLayout PlanBatch(const BatchOptions& options, const Topology& topology) {
  BatchLayout layout;
  const int64_t world_size = topology.world_size;
  const std::optional<BatchLayout>& saved = options.saved;
  layout.global_batch_size =
      saved ? saved->global_batch_size : RequestedBatch(options, topology, layout.warnings);
  const int64_t asked =
      options.global_batch_size.value_or(options.batch_size / topology.local_size * world_size);
  if (saved && ((options.size_was_given && asked != saved->global_batch_size) ||
                (options.trains_batch_norm &&
                 options.bn_groups.value_or(saved->bn_groups) != saved->bn_groups))) {
    layout.warnings.push_back(absl::StrCat("the run keeps its global batch of ",
                                           saved->global_batch_size,
                                           " and its --bn_groups, whatever the flags say"));
  }
  layout.bn_groups = world_size;
  if (!options.trains_batch_norm) return layout;

  const auto why_not = [&](int64_t groups) {
    return WhyGroupsDoNotFit(groups, layout.global_batch_size, world_size);
  };
  if (saved && !why_not(saved->bn_groups).empty()) {
    layout.warnings.push_back(absl::StrCat("batch norm now has one group per rank, not the run's ",
                                           saved->bn_groups, ": ", why_not(saved->bn_groups)));
  } else if (saved || options.bn_groups) {
    layout.bn_groups = saved ? saved->bn_groups : *options.bn_groups;
  } else if (world_size == 1 && why_not(options.single_rank_groups).empty()) {
    layout.bn_groups = options.single_rank_groups;
  }
  if (const std::string reason = why_not(layout.bn_groups); !reason.empty()) {
    throw InputError("batch norm cannot be grouped: ", reason,
                     "; change --bn_groups or the batch size");
  }
  return layout;
}

}  // namespace lockstep
