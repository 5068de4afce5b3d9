#include "trainers/vision/scored_images.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "distributed/base/input_error.h"
#include "distributed/gpus/upload.h"
#include "models/vision/backbone.h"
#include "trainers/data/image/datasets/image_source.h"
#include "trainers/data/image/image_loader.h"
#include "trainers/heads/linear_fit.h"
#include "trainers/run/report/html.h"
#include "trainers/targets/target.h"
#include "trainers/vision/eval/features.h"
#include "trainers/vision/eval/thumbnails.h"
#include "trainers/vision/image_setup.h"

namespace lockstep {

ScoredImages::ScoredImages(ImageSetup& setup, Backbone& backbone, const ImageSource& images,
                           const ImageSource& pixels)
    : samples(SamplesIn(setup.group.ShareOf(images.size()))), setup_(setup), images_(images) {
  std::vector<BadImage> found;
  features = setup.MakeEmbedder(backbone).Embed(pixels, samples, found);
  unreadable = setup.bad_images.Share(found);
  if (std::ssize(unreadable) == images.size())
    throw InputError("no ", &images == setup.data.val.get() ? "validation" : "test",
                     " image can be read");
  DropBad(unreadable, samples, features);
}

void ScoredImages::FitTemperature(const Head& head) const {
  Target& target = *setup_.target;
  std::vector<int64_t> chosen = RowsToCalibrateOn(target, images_.size());
  std::erase_if(chosen, [&](int64_t sample) { return unreadable.contains(sample); });
  std::vector<int64_t> own_rows, places;
  for (int64_t row = 0; row < std::ssize(samples); ++row) {
    const auto found = std::ranges::lower_bound(chosen, samples[row]);
    if (found == chosen.end() || *found != samples[row]) continue;
    own_rows.push_back(row);
    places.push_back(found - chosen.begin());
  }

  const at::Tensor mine =
      head(features.index_select(0, Upload(own_rows, features.device()))).cpu().to(at::kDouble);
  const at::Tensor outputs = mine.new_zeros({std::ssize(chosen), mine.size(1)})
                                 .index_copy_(0, at::tensor(places, at::kLong), mine);
  setup_.group.AllReduceSum(outputs);
  target.FitTemperature(outputs, LabelsFor(target, images_, chosen));
}

// The head takes some rows at a time, as there may be very many classes.
std::pair<Scores, Html> ScoredImages::Score(const Head& head, bool fits_thresholds,
                                            const std::string& title) const {
  Target& target = *setup_.target;
  const int64_t rows_at_once = std::max<int64_t>(1, kOutputsAtOnce / std::ssize(target.Outputs()));
  std::vector<at::Tensor> parts;
  auto first = samples.begin();
  for (const at::Tensor& some : features.split(rows_at_once)) {
    const at::Tensor labels = LabelsFor(target, images_, {first, first + some.size(0)});
    parts.push_back(target.Records(target.scale().Apply(head(some).cpu().to(at::kDouble)), labels));
    first += some.size(0);
  }
  const at::Tensor mine = at::cat(std::exchange(parts, {}));

  at::Tensor records = mine.new_zeros({images_.size(), mine.size(1)});
  records.index_copy_(0, at::tensor(samples, at::kLong), mine);
  setup_.group.AllReduceSum(records);
  std::vector<int64_t> scored = SamplesIn({0, images_.size()});
  DropBad(unreadable, scored, records);

  if (fits_thresholds) target.FitThresholds(records);
  const Scores scores = target.Score(records);
  return {scores, setup_.group.rank() == 0 ? ShowScores(title, scores, images_, scored) : Html()};
}

}  // namespace lockstep
