#include "trainers/vision/eval/bad_images.h"

#include <torch/types.h>

#include "distributed/base/fields.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/base/printable.h"
#include "distributed/base/progress_bar.h"
#include "trainers/data/image/bitmap/image_memory.h"
#include "trainers/data/image/codecs/orientation.h"
#include "trainers/data/image/codecs/pixel_options.h"
#include "trainers/vision/eval/features.h"

namespace lockstep {
namespace {

constexpr int64_t kImagesAtOnce = 256;

std::map<int64_t, std::string> Gather(const std::vector<BadImage>& found, ProcessGroup& group) {
  Fields mine;
  for (const BadImage& bad : found)
    mine.insert(mine.end(), {std::to_string(bad.sample), bad.problem});
  std::map<int64_t, std::string> all;
  for (const std::string& text : group.AllGatherText(JoinFields(mine))) {
    const Fields fields = SplitFields(text);
    for (size_t i = 0; i + 1 < fields.size(); i += 2)
      all[NumberAt(fields, i)] = Printable(fields[i + 1]);  // The file has a line for each.
  }
  return all;
}

}  // namespace

void BadImages::WriteTo(const std::filesystem::path& folder) {
  file_ = folder / kBadImagesFile;
  std::ifstream file(file_);
  for (std::string line; std::getline(file, line);) named_.insert(line);
}

std::set<int64_t> BadImages::Share(const std::vector<BadImage>& found) {
  std::set<int64_t> samples;
  for (const auto& [sample, problem] : Gather(found, group_)) {
    samples.insert(sample);
    if (!named_.insert(problem).second) continue;
    LogJobWarning(problem);
    if (!file_.empty()) std::ofstream(file_, std::ios::app) << problem + "\n";
  }
  return samples;
}

int64_t CheckImages(const ImageSource& source, int workers, ProcessGroup& group,
                    const std::function<void()>& on_thread_start) {
  std::vector<int64_t> stored = SamplesIn({0, source.size()});
  std::ranges::sort(stored, {}, [&](int64_t sample) { return source.position(sample); });
  const Share mine = group.ShareOf(source.size());
  std::vector<RgbxImage> images(std::max(1, workers));
  std::mutex mutex;
  std::vector<BadImage> found;
  std::atomic<int64_t> turned = 0;
  std::atomic<int64_t> dull = 0;
  WorkerPool pool(workers, on_thread_start);
  ProgressBar bar("checking images", mine.size());
  for (int64_t first = mine.begin; first < mine.end;
       first += kImagesAtOnce, bar.Advance(kImagesAtOnce)) {
    pool.Wait(pool.Submit(std::min(kImagesAtOnce, mine.end - first), [&](int64_t item, int worker) {
      const DecodeScope scope;
      try {
        turned += source.Read(stored[first + item], images[worker], nullptr) != 1 ? 1 : 0;
        dull += IsBlackOrFlat(images[worker]) ? 1 : 0;
      } catch (const InputError& error) {
        const std::lock_guard lock(mutex);
        found.push_back({stored[first + item], error.what()});
      }
      if (scope.met_large_image()) images[worker] = {};
    }));
  }
  const auto all = Gather(found, group);
  const at::Tensor counts = at::tensor({turned.load(), dull.load()});
  group.AllReduceSum(counts);
  for (const auto& [sample, problem] : all) LogProgress(problem);
  LogProgress(absl::StrCat("=> of ", source.size(), " images, ", all.size(),
                           " cannot be read, and ", counts[0].item<int64_t>(),
                           " have an EXIF orientation"));
  if (const auto count = counts[1].item<int64_t>(); count > 0) {
    LogJobWarning(absl::StrCat(count, " of the ", source.size(),
                               " images come out nearly black or flat", kPixelRangeAdvice));
  }
  return std::ssize(all);
}

}  // namespace lockstep
