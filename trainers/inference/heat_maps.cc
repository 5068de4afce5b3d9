#include "trainers/inference/heat_maps.h"

#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "models/io/output.h"
#include "models/layers/heads.h"
#include "models/vision/image_size.h"
#include "models/vision/preprocessing.h"
#include "trainers/data/image/augment/recipe.h"
#include "trainers/data/image/augment/view.h"
#include "trainers/data/image/bitmap/image.h"
#include "trainers/data/image/codecs/encode.h"
#include "trainers/data/image/datasets/image_source.h"
#include "trainers/data/keyed_random.h"
#include "trainers/inference/occlusion.h"
#include "trainers/targets/target.h"
#include "trainers/vision/eval/features.h"

namespace lockstep {
namespace {

constexpr Size kShown = {448, 448};  // A picture's image fits in this box.
constexpr size_t kLongestStem = 150;

at::Tensor Render(const RgbxImage& image, const ViewRecipe& recipe, Size size) {
  KeyedRandom unused(RandomUse::kAugmentation, {});
  at::Tensor pixels = at::empty({size.height, size.width, 3}, at::kByte);
  ViewRenderer().Render(image, DrawView(recipe, image.size(), size, unused),
                        pixels.data_ptr<uint8_t>());
  return pixels;
}

// Returns the part of the image that the model saw, enlarged, and no longer squashed.
at::Tensor RenderToShow(const RgbxImage& image, Preprocessing input) {
  const Size size =
      FitWithin(input.resize == ResizeMode::kSquash ? image.size() : input.image_size, kShown);
  input.crop_fraction = static_cast<double>(input.image_size.height) / input.resized().height;
  input.image_size = size;
  return Render(image, EvaluationView(input), size);
}

}  // namespace

HeatMaps::HeatMaps(const std::filesystem::path& folder, bool overwrite,
                   const std::vector<std::string>& paths, const Embedder& embedder, Head& head,
                   const Target& target)
    : overwrite_(overwrite), embedder_(embedder), head_(head), target_(target) {
  const int digits = static_cast<int>(std::to_string(paths.size()).size());
  for (const std::filesystem::path path : paths) {
    files_.push_back(folder / absl::StrFormat("%0*d_%s.png", digits, files_.size() + 1,
                                              path.stem().string().substr(0, kLongestStem)));
    Output::Check({files_.back()}, overwrite);
  }
}

void HeatMaps::Write(int64_t row, const ImageSource& images, int64_t sample) const {
  const Preprocessing& input = embedder_.backbone.architecture().input;
  const c10::Device device = head_.parameters().front().device();
  const auto model = [&](const at::Tensor& batch) {
    std::vector<at::Tensor> outputs;
    for (const at::Tensor& some : batch.split(embedder_.batch_size))
      outputs.push_back(head_.forward(embedder_.Features(some.to(device))));
    return at::cat(outputs).cpu();
  };

  RgbxImage image;
  images.Read(sample, image, nullptr);
  const ViewRecipe view = EvaluationView(input);
  const at::Tensor map =
      OcclusionMap(model, target_, Render(image, view, input.image_size), view.border);
  const at::Tensor picture = DrawHeatMap(RenderToShow(image, input), map);

  Output output({files_[row]}, overwrite_);
  output.Write(files_[row],
               EncodePng(picture.const_data_ptr<uint8_t>(),
                         {static_cast<int>(picture.size(1)), static_cast<int>(picture.size(0))}));
  output.Commit();
}

}  // namespace lockstep
