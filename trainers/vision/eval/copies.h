#ifndef LOCKSTEP_TRAINERS_VISION_EVAL_COPIES_H_
#define LOCKSTEP_TRAINERS_VISION_EVAL_COPIES_H_
#include <functional>
#include <string>
#include <vector>

#include "distributed/process_group.h"
#include "trainers/data/image/datasets/image_source.h"

// Finds the images that are copies of others.

namespace lockstep {

// Takes the images of `sources` in turn, as one set, and returns for each the index of the first
// that has the same file. It reads only the files whose size another has. The ranks share the work,
// so it communicates.
std::vector<int64_t> FindOriginals(const std::vector<const ImageSource*>& sources, int workers,
                                   ProcessGroup& group,
                                   const std::function<void()>& on_thread_start);

// The sets of a run. The last two may be null.
struct ImageSets {
  std::vector<const ImageSource*> InTurn() const;  // Returns those that are not null.

  const ImageSource* train;
  const ImageSource* val;
  const ImageSource* test;
};

// Takes the originals of `sets.InTurn()`. Returns a warning for each scored set with images that
// also train.
std::vector<std::string> OverlapWarnings(const std::vector<int64_t>& originals,
                                         const ImageSets& sets);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_EVAL_COPIES_H_
