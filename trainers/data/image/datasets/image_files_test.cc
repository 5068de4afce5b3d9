#include "trainers/data/image/datasets/image_files.h"

#include <gtest/gtest.h>

#include "testing/support/errors.h"
#include "testing/support/files.h"
#include "trainers/data/image/codecs/encode.h"

namespace lockstep {
namespace {

using namespace std::string_literals;

// Returns a JPEG file of 16 x 8 pixels whose EXIF orientation, 6, asks for a quarter turn.
std::string SidewaysJpeg() {
  const std::vector<uint8_t> rgb(16 * 8 * 3);
  const std::string exif =
      "\xff\xe1\x00\x22"
      "Exif\0\0MM\0\x2a\0\0\0\x08"
      "\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"s;
  return EncodeJpeg(rgb.data(), {16, 8}, 90).insert(2, exif);
}

TEST(ImageFilesTest, AppliesTheExifOrientationOnlyOnRequest) {
  WriteTestFile(TestFolder() / "train/a.jpg", SidewaysJpeg());
  for (const bool rotate : {false, true}) {
    const ImageFiles files(TestFolder(), {.folder = "train", .names = {"a.jpg"}},
                           {.exif_rotate = rotate});
    RgbxImage image;
    EXPECT_EQ(files.Read(0, image, nullptr), 6);
    EXPECT_EQ(image.size().width, rotate ? 8 : 16);
    EXPECT_EQ(files.label(0), -1);
  }
}

TEST(ImageFilesTest, NamesTheFileThatCannotBeRead) {
  WriteTestFile(TestFolder() / "train/a.jpg", "");
  const ImageFiles files(TestFolder(), {.folder = "train", .names = {"a.jpg"}});
  RgbxImage image;
  EXPECT_INPUT_ERROR(files.Read(0, image, nullptr), "train/a.jpg: the file is empty");
}

TEST(ImageFilesTest, WarnsOfDeepImagesThatComeOutBlackUntilTheyHaveARange) {
  WriteTestFile(TestFolder() / "a.pgm", "P2 2 1 65535 0 4095 ");
  const auto said = [](const PixelOptions& options) {
    RgbxImage image;
    testing::internal::CaptureStderr();
    ImageFiles(TestFolder(), {.names = {"a.pgm"}}, options).Read(0, image, nullptr);
    return std::to_string(image.row(0)[4]) + testing::internal::GetCapturedStderr();
  };
  EXPECT_THAT(said({}), testing::ContainsRegex("^16warning: .*nearly black.*--pixel_range"));
  EXPECT_EQ(said({.pixel_range = {{0, 4095}}}), "255");
}

}  // namespace
}  // namespace lockstep
