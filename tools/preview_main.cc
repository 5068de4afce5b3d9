#include <cstring>

#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/io/output.h"
#include "tools/support/tool.h"
#include "trainers/cli/flag_group.h"
#include "trainers/cli/image/data_flags.h"
#include "trainers/cli/image/view_flags.h"
#include "trainers/cli/output_flags.h"
#include "trainers/data/image/codecs/encode.h"
#include "trainers/data/image/image_data.h"
#include "trainers/data/image/image_loader.h"

lockstep::FlagGroup preview_flags{.heading = "Flags"};

LOCKSTEP_FLAG(preview_flags, std::string, data, "", "Any data set that the image trainers take.",
              kPositional);
LOCKSTEP_FLAG(preview_flags, std::string, out, "", "The .png file to write.", kPositional);
LOCKSTEP_FLAG(preview_flags, std::string, recipe, "moco_v2",
              "The augmentations to draw: moco_v1, moco_v2, moco_v3, byol, byol_paper, simclr, "
              "dino, adapt, distill, probe, "
              "randaugment or evaluation.");
LOCKSTEP_FLAG(preview_flags, int, image_size, 224, "The side of a view.");
LOCKSTEP_FLAG(preview_flags, int, rows, 6, "How many images to draw, one to a row.");
LOCKSTEP_FLAG(preview_flags, int, views, 6,
              "How many views to draw of each image. Where a recipe has several kinds, they take "
              "turns, all at one size.");
LOCKSTEP_FLAG(preview_flags, int64_t, seed, 0, "Decides the images and their views.");

namespace lockstep {
namespace {

constexpr char kUsage[] = R"(Usage: preview DATA OUT.png [FLAGS]

Draws a contact sheet of a recipe's augmented views. Each row is one image, and
starts with the view that evaluation takes. For example:

  preview photos sheet.png --recipe=byol)";

constexpr int kGap = 4;
constexpr int kSmallestCell = 96;  // Smaller views are enlarged by a whole factor.

void Run(CommandLine& /*flags*/) {
  const std::filesystem::path out = absl::GetFlag(FLAGS_out);
  if (out.extension() != ".png")
    throw InputError("the sheet is a PNG file, so ", out.string(), " must end in .png");
  std::vector<ViewRecipe> recipe = FlagChoice(FLAGS_recipe, NamedRecipes());
  ViewOverridesFromFlags().ApplyTo(recipe);
  ImageLoaderOptions options{.size = Size::Square(FlagInRange(FLAGS_image_size, 1, 1024)),
                             .seed = absl::GetFlag(FLAGS_seed),
                             .replaces_bad_images = true};
  for (int view = 0; view < FlagInRange(FLAGS_views, 1, 24); ++view) {
    options.views.emplace_back(recipe[view % recipe.size()]).size = options.size;
  }
  const auto source = OpenTrainingSet(DataRequestFromFlags(absl::GetFlag(FLAGS_data)));
  const int rows =
      static_cast<int>(std::min<int64_t>(FlagInRange(FLAGS_rows, 1, 24), source->size()));
  Output output({out}, absl::GetFlag(FLAGS_overwrite), {absl::GetFlag(FLAGS_data)});
  const ImageBatch batch =
      ImageLoader(*source, options, InOrder(source->Order(options.seed, 0, rows), rows))
          .Next()
          .value();
  for (const BadImage& bad : batch.bad) LogWarning(bad.problem);

  const int side = options.size.width;
  const int zoom = std::max(1, kSmallestCell / side);
  const int pitch = side * zoom + kGap;
  const Size size{static_cast<int>(options.views.size()) * pitch - kGap, rows * pitch - kGap};
  std::vector<uint8_t> sheet(3 * size.area(), 255);
  for (size_t i = 0; i < size.area(); ++i) {
    const int64_t x = static_cast<int64_t>(i) % size.width;
    const int64_t y = static_cast<int64_t>(i) / size.width;
    if (x % pitch >= side * zoom || y % pitch >= side * zoom) continue;
    const int64_t cell = x / pitch * rows + y / pitch;
    std::memcpy(&sheet[3 * i],
                &batch.pixels[3 * ((cell * side + y % pitch / zoom) * side + x % pitch / zoom)], 3);
  }
  output.Write(out, EncodePng(sheet.data(), size));
  output.Commit();
  for (const int64_t sample : batch.share.samples) LogProgress(source->name(sample));
  LogProgress("=> wrote " + out.string());
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  return lockstep::RunTool(
      {lockstep::kUsage, {&preview_flags, &view_flags, &data_flags, &output_flags}}, argc, argv,
      lockstep::Run);
}
