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

// Takes that result for a training set and then a set that is scored. Returns a warning that counts
// the second's images that also train, or "".
std::string OverlapWarning(const std::vector<int64_t>& originals, const ImageSource& train,
                           const ImageSource& scored, const char* role = "validation");

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_EVAL_COPIES_H_
