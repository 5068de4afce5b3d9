#include "trainers/retrieval/search_images.h"

#include <torch/types.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/io/value.h"
#include "models/text/sentence_steps.h"
#include "trainers/data/image/data_request.h"
#include "trainers/data/image/image_data.h"
#include "trainers/data/image/image_loader.h"
#include "trainers/inference/sorted_images.h"
#include "trainers/retrieval/nearest.h"
#include "trainers/retrieval/search_result.h"
#include "trainers/vision/eval/features.h"

namespace lockstep {
namespace {

struct FoundImage {
  std::string path;
  std::string label;  // It is empty if there is none.
  std::string file;   // It identifies the image in any data set.
};

// Hands on the features of the readable images, a few thousand at a time, with their numbers in
// the result.
std::vector<FoundImage> EmbedAll(
    const Embedder& embedder, const DataRequest& request,
    const std::function<void(const at::Tensor&, const std::vector<int64_t>&)>& use) {
  constexpr size_t kImagesAtOnce = 4096;
  const SortedImages sorted(request, /*wants_labels=*/true);
  std::vector<FoundImage> found;
  std::vector<at::Tensor> features;
  std::vector<int64_t> numbers;
  const auto flush = [&] {
    if (!numbers.empty()) use(at::stack(std::exchange(features, {})), std::exchange(numbers, {}));
  };

  std::vector<BadImage> unreadable;
  for (size_t set = 0; set < sorted.catalogs.size(); ++set) {
    const auto images = OpenCatalog(request, sorted.catalogs[set]);
    const auto add = [&](const std::vector<int64_t>& samples, const at::Tensor& batch,
                         const std::vector<BadImage>& bad) {
      unreadable.insert(unreadable.end(), bad.begin(), bad.end());
      for (int64_t i = 0; i < std::ssize(samples); ++i) {
        if (std::ranges::count(bad, samples[i], &BadImage::sample) > 0) continue;
        const std::string& path = sorted.paths[sorted.rows[set][samples[i]]];
        const bool has_label = !images->classes().empty() && images->label(samples[i]) >= 0;
        numbers.push_back(std::ssize(found));
        features.push_back(batch[i]);
        found.push_back({path, has_label ? images->classes()[images->label(samples[i])] : "",
                         std::filesystem::absolute(request.Root() / path).lexically_normal()});
      }
      if (numbers.size() >= kImagesAtOnce) flush();
    };
    embedder.ForEachBatch(*images, SamplesIn({0, images->size()}), add);
  }
  flush();

  if (found.empty()) throw InputError("no image of ", request.path.string(), " can be read");
  if (!unreadable.empty())
    LogWarning(absl::StrCat(unreadable.size(),
                            " images are left out, such as this: ", unreadable[0].problem));
  return found;
}

}  // namespace

SearchResult SearchImages(const Embedder& embedder, const DataRequest& corpus,
                          const DataRequest& queries, int64_t count) {
  std::vector<at::Tensor> parts;
  const std::vector<FoundImage> asked =
      EmbedAll(embedder, queries,
               [&](const at::Tensor& features, const auto&) { parts.push_back(features); });
  Nearest nearest(at::cat(parts), count + 1, Similarity::kCosine);
  const std::vector<FoundImage> images =
      EmbedAll(embedder, corpus, std::bind_front(&Nearest::Add, &nearest));

  std::map<std::string, std::vector<int64_t>> by_label;
  for (int64_t i = 0; i < std::ssize(images); ++i) {
    if (!images[i].label.empty()) by_label[images[i].label].push_back(i);
  }
  SearchResult result{
      .query_columns = {"query"}, .document_columns = {"path"}, .hits = nearest.Hits()};
  for (size_t query = 0; query < asked.size(); ++query) {
    const auto is_itself = [&](int64_t image) { return images[image].file == asked[query].file; };
    result.queries.emplace_back(1, asked[query].path);
    std::erase_if(result.relevant.emplace_back(by_label[asked[query].label]), is_itself);
    std::erase_if(result.hits[query], [&](const Hit& hit) { return is_itself(hit.document); });
    for (const Hit& hit : result.hits[query])
      result.documents[hit.document] = Value::List(1, images[hit.document].path);
  }
  result.LogScores("by class");
  return result;
}

}  // namespace lockstep
