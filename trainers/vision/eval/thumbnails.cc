#include "trainers/vision/eval/thumbnails.h"

#include "absl/strings/str_cat.h"
#include "models/vision/image_size.h"
#include "trainers/data/image/augment/recipe.h"
#include "trainers/data/image/codecs/encode.h"
#include "trainers/data/image/image_loader.h"

namespace lockstep {
namespace {

// It shows the whole image, between grey borders.
constexpr Size kSize = {112, 112};
constexpr ViewRecipe kView = {.size = kSize, .resize = ResizeMode::kPad, .border = {128, 128, 128}};

}  // namespace

Html Thumbnail(const ImageSource& source, int64_t sample, const std::string& caption,
               const char* kind) {
  const ImageBatch batch =
      ImageLoader(source, {.views = {kView}}, InOrder({sample}, 1)).Next().value();
  return Html::Element(
      "figure",
      Html::Png(EncodePng(batch.pixels.get(), kSize, /*hasty=*/true), source.name(sample)) +
          Html::Element("figcaption", caption),
      {{"class", kind}});
}

Html ShowScores(const std::string& title, const Scores& scores, const ImageSource& source,
                const std::vector<int64_t>& samples) {
  Html html = Html::Element("h2", absl::StrCat(title, ": ", scores.summary)) + scores.tables;
  if (scores.mistakes.empty()) return html;
  Html figures;
  for (const auto& [record, label, predicted] : scores.mistakes)
    figures += Thumbnail(source, samples[record], label + ", taken for " + predicted, "mistake");
  return html + Html::Element("h3", scores.mistakes_heading) + Html::Element("section", figures);
}

}  // namespace lockstep
