#include "trainers/vision/check_data.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/launch.h"
#include "trainers/data/image/data_request.h"
#include "trainers/data/image/datasets/image_source.h"
#include "trainers/data/image/image_data.h"
#include "trainers/engine/task.h"
#include "trainers/run/checkpoint.h"
#include "trainers/vision/eval/bad_images.h"
#include "trainers/vision/eval/copies.h"
#include "trainers/vision/image_setup.h"
#include "trainers/vision/shared_listing.h"

namespace lockstep {
namespace {

void CheckCopies(const ImageData& data, int workers, const Rank& rank) {
  const ImageSets sets{data.train.get(), data.val.get(), data.test.get()};
  const std::vector<int64_t> originals =
      FindOriginals(sets.InTurn(), workers, rank.group, rank.on_thread_start);
  int64_t copies = 0;
  std::string example;
  for (int64_t i = 0; i < data.train->size(); ++i) {
    if (originals[i] != i && copies++ == 0)
      example =
          absl::StrCat(", such as ", data.train->name(i), " of ", data.train->name(originals[i]));
  }
  LogProgress(absl::StrCat("=> ", copies, " of the training images are copies of others", example));
  for (const std::string& warning : OverlapWarnings(originals, sets)) LogJobWarning(warning);
}

}  // namespace

TaskFactory OrCheckData(const ImageOptions& options, bool needs_labels, TaskFactory make_task) {
  if (!options.check_data) return make_task;
  return [=](const TaskContext& context, const Checkpoint* /*resume*/) {
    const Rank& rank = context.rank;
    DataRequest request = RequestFor(options, /*with_val=*/true, needs_labels, /*evaluates=*/false);

    const ImageData data = OpenImageData(request, ShareListing(request, "", rank.group).listing);
    for (const std::string& warning : data.warnings) LogJobWarning(warning);
    for (const std::string& reading : data.readings) LogProgress("=> " + reading);
    int64_t bad = 0;
    for (const auto& source : {data.train, data.val, data.test}) {
      if (source != nullptr)
        bad += CheckImages(*source, options.workers / rank.topology.local_size, rank.group,
                           rank.on_thread_start);
    }
    CheckCopies(data, options.workers / rank.topology.local_size, rank);
    if (bad > 0)
      throw InputError("the check found unreadable images: ", bad,
                       ". Training replaces up to --max_bad_images of them");
    return std::nullopt;
  };
}

}  // namespace lockstep
