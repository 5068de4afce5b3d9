#include "trainers/data/image/image_loader.h"

#include <gtest/gtest.h>

#include <map>

#include "testing/support/errors.h"
#include "testing/support/files.h"
#include "trainers/data/image/datasets/demo_images.h"
#include "trainers/data/image/datasets/image_files.h"

namespace lockstep {
namespace {

constexpr int kSide = 8;
using Views = std::map<std::pair<int64_t, int>, std::string>;  // By sample and view.

Views LoadAll(ImageLoader::Batches batches, int workers, int64_t seed = 0) {
  const DemoImages images(20, 0);
  ImageLoader loader(images, {MocoV2Views(), {kSide, kSide}, seed, workers}, std::move(batches));
  Views views;
  while (const auto batch = loader.Next()) {
    const char* pixels = reinterpret_cast<const char*>(batch->pixels.get());
    for (int view = 0; view < 2; ++view) {
      for (const int64_t sample : batch->share.samples) {
        views[{sample, view}].assign(pixels, kSide * kSide * 3);
        pixels += kSide * kSide * 3;
      }
    }
  }
  return views;
}

TEST(ImageLoaderTest, ViewsDoNotDependOnWorkersOrBatching) {
  const Views alone = LoadAll(InOrder({1, 2, 3, 4, 5}, 2), 0);
  EXPECT_EQ(alone.size(), 10);
  EXPECT_TRUE(alone == LoadAll(InOrder({5, 3, 1, 4, 2}, 5), 7));
}

TEST(ImageLoaderTest, ViewsDependOnSeedEpochAndViewNumber) {
  const Sampler sampler({.size = 1}, [](int64_t) { return std::vector<int64_t>{1}; });
  const Views first = LoadAll(Steps(sampler, 0, 1), 1);
  EXPECT_TRUE(first.at({1, 0}) != first.at({1, 1}));
  EXPECT_TRUE(first != LoadAll(Steps(sampler, 1, 2), 1));
  EXPECT_TRUE(first != LoadAll(Steps(sampler, 0, 1), 1, /*seed=*/1));
}

TEST(ImageLoaderTest, EachViewHasItsOwnSizeAndIsAsItWouldBeAlone) {
  const DemoImages images(20, 0);
  const ViewRecipe small{.size = Size{6, 4}, .random_crop = true, .max_crop_area = 0.3};
  const auto load = [&](const std::vector<ViewRecipe>& views, int side) {
    return ImageLoader(images, {views, {side, side}}, InOrder({1, 2, 3}, 3)).Next().value();
  };
  const auto bytes = [](const ImageBatch& batch, size_t view) {
    return std::vector(batch.Image(view, 0), batch.Image(view, 3));
  };
  const ImageBatch mixed = load({{}, small}, kSide);
  EXPECT_EQ(mixed.sizes, (std::vector<Size>{{kSide, kSide}, {6, 4}}));
  EXPECT_EQ(mixed.OffsetOf(2), 3 * (kSide * kSide + 6 * 4) * 3);
  EXPECT_EQ(bytes(mixed, 0), bytes(load({{}}, kSide), 0));
  EXPECT_EQ(bytes(mixed, 1), bytes(load({{}, small}, 4), 1));
}

TEST(ImageLoaderTest, PrefetchIsBounded) {
  const DemoImages images(20, 0);
  int requested = 0;
  ImageLoader loader(images, {.size = {kSide, kSide}, .workers = 4, .prefetch = 3}, [&] {
    ++requested;
    return BatchShare{.samples = {0}};
  });
  loader.Next();
  EXPECT_EQ(requested, 4);
}

TEST(ImageLoaderTest, AnUnreadableImageIsNamedAndReplacedOnRequest) {
  WriteTestFile(TestFolder() / "good.pgm", "P2 1 1 9 9");
  const ImageFiles files(TestFolder(), {.names = {"gone.jpg", "good.pgm"}});
  for (const bool replaces : {false, true}) {
    const ImageBatch batch =
        *ImageLoader(files, {.workers = 2, .replaces_bad_images = replaces}, InOrder({0}, 1))
             .Next();
    EXPECT_THAT(batch.bad.at(0).problem, testing::HasSubstr("gone.jpg: No such file"));
    EXPECT_EQ(batch.share.samples[0], replaces ? 1 : 0);
    EXPECT_EQ(batch.pixels[0], replaces ? 255 : 0);
  }
  const ImageFiles none(TestFolder(), {.names = {"gone.jpg"}});
  EXPECT_INPUT_ERROR(ImageLoader(none, {.replaces_bad_images = true}, InOrder({0}, 1)).Next(),
                     "gone.jpg");
}

}  // namespace
}  // namespace lockstep
