#include "trainers/vision/eval/copies.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "absl/strings/str_cat.h"
#include "distributed/base/activity.h"
#include "distributed/base/input_error.h"
#include "distributed/base/progress_bar.h"
#include "distributed/base/share.h"
#include "distributed/process_group.h"
#include "trainers/data/image/bitmap/image.h"
#include "trainers/data/image/datasets/image_source.h"
#include "trainers/data/worker_pool.h"

namespace lockstep {
namespace {

struct Image {
  const ImageSource* source;
  int64_t index;
};

// An image that cannot be read has none. It is reported when it is used.
int64_t HashOf(const Image& image) {
  try {
    std::string bytes = image.source->FileBytes(image.index);
    if (bytes.empty()) {
      RgbxImage pixels;
      image.source->Read(image.index, pixels, nullptr);
      for (size_t i = 0; i < pixels.size().area(); ++i)
        bytes.append(reinterpret_cast<const char*>(pixels.row(0)) + i * RgbxImage::kPixelBytes, 3);
    }
    return static_cast<int64_t>(std::hash<std::string>()(bytes) >> 1);
  } catch (const InputError&) {
    return -1;
  }
}

// Returns `measure` of each of the `chosen` images.
std::vector<int64_t> Measure(const std::vector<Image>& images, const std::vector<int64_t>& chosen,
                             int64_t (*measure)(const Image&), WorkerPool& pool,
                             ProcessGroup& group) {
  constexpr int64_t kAtOnce = 1024;
  if (chosen.empty()) return {};
  const at::Tensor all = at::zeros({std::ssize(chosen)}, at::kLong);
  int64_t* const values = all.data_ptr<int64_t>();
  const Share mine = group.ShareOf(std::ssize(chosen));
  ProgressBar bar("looking for copies", mine.size());
  for (int64_t first = mine.begin; first < mine.end; first += kAtOnce, bar.Advance(kAtOnce)) {
    pool.Wait(pool.Submit(std::min(kAtOnce, mine.end - first), [&](int64_t item, int) {
      values[first + item] = measure(images[chosen[first + item]]);
    }));
  }
  group.AllReduceSum(all);
  return {values, values + chosen.size()};
}

}  // namespace

std::vector<int64_t> FindOriginals(const std::vector<const ImageSource*>& sources, int workers,
                                   ProcessGroup& group,
                                   const std::function<void()>& on_thread_start) {
  const Activity activity("looking for copies");
  std::vector<Image> images;
  for (const ImageSource* source : sources) {
    for (int64_t index = 0; index < source->size(); ++index) images.push_back({source, index});
  }
  std::vector<int64_t> originals(images.size());
  std::iota(originals.begin(), originals.end(), 0);
  WorkerPool pool(workers, on_thread_start);
  const std::vector<int64_t> sizes = Measure(
      images, originals, [](const Image& image) { return image.source->FileSize(image.index); },
      pool, group);

  std::unordered_map<int64_t, int64_t> counts;
  for (const int64_t size : sizes) ++counts[size];
  std::vector<int64_t> alike = originals;
  std::erase_if(alike, [&](int64_t i) { return sizes[i] < 0 || counts[sizes[i]] == 1; });
  std::ranges::stable_sort(alike, {}, [&](int64_t i) {
    return std::pair(i - images[i].index, images[i].source->position(images[i].index));
  });
  const std::vector<int64_t> hashes = Measure(images, alike, HashOf, pool, group);

  std::unordered_map<int64_t, int64_t> firsts;
  for (size_t i = 0; i < alike.size(); ++i) {
    int64_t& first = firsts.emplace(hashes[i], alike[i]).first->second;
    first = std::min(first, alike[i]);
  }
  for (size_t i = 0; i < alike.size(); ++i) {
    if (hashes[i] >= 0) originals[alike[i]] = firsts[hashes[i]];
  }
  return originals;
}

std::vector<const ImageSource*> ImageSets::InTurn() const {
  std::vector<const ImageSource*> sources = {train, val, test};
  std::erase(sources, nullptr);
  return sources;
}

std::vector<std::string> OverlapWarnings(const std::vector<int64_t>& originals,
                                         const ImageSets& sets) {
  const auto trains = [&](int64_t original) { return original < sets.train->size(); };
  std::vector<std::string> warnings;
  int64_t offset = sets.train->size();
  for (const auto& [scored, role] : {std::pair(sets.val, "validation"), {sets.test, "test"}}) {
    if (scored == nullptr) continue;
    const auto of_scored = std::span(originals).subspan(offset, scored->size());
    offset += scored->size();
    const auto first = std::ranges::find_if(of_scored, trains);
    if (first == of_scored.end()) continue;
    warnings.push_back(absl::StrCat(
        std::ranges::count_if(of_scored, trains), " of the ", scored->size(), " ", role,
        " images also train, which flatters the score: ", scored->name(first - of_scored.begin()),
        " is the same file as the training image ", sets.train->name(*first)));
  }
  return warnings;
}

}  // namespace lockstep
