#include "trainers/vision/eval/thumbnails.h"

#include "trainers/data/image/codecs/encode.h"
#include "trainers/data/image/image_loader.h"

namespace lockstep {
namespace {

constexpr int kThumbnailSide = 96;

}  // namespace

Html Thumbnail(const ImageSource& source, int64_t sample, const std::string& caption,
               const char* kind) {
  const ImageBatch batch =
      ImageLoader(source, {.views = {{.short_side = kThumbnailSide}}, .side = kThumbnailSide},
                  InOrder({sample}, 1))
          .Next()
          .value();
  return Html::Element(
      "figure",
      Html::Png(EncodePng(batch.pixels.get(), {kThumbnailSide, kThumbnailSide}, /*hasty=*/true),
                source.name(sample)) +
          Html::Element("figcaption", caption),
      {{"class", kind}});
}

Html ShowScores(const Scores& scores, const ImageSource& source,
                const std::vector<int64_t>& samples) {
  Html html = Html::Element("h2", scores.summary) + scores.tables;
  if (scores.mistakes.empty()) return html;
  Html figures;
  for (const auto& [record, label, predicted] : scores.mistakes)
    figures += Thumbnail(source, samples[record], label + ", taken for " + predicted, "mistake");
  return html + Html::Element("h2", scores.mistakes_heading) + Html::Element("section", figures);
}

}  // namespace lockstep
