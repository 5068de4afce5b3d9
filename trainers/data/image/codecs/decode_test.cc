#include "trainers/data/image/codecs/decode.h"

#include <gtest/gtest.h>

#include "testing/support/errors.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

// //testing/parity:image_files_test holds the pixels of every flavour of file to Pillow's.
void Read(std::string_view content) {
  RgbxImage image;
  DecodeImage(content, image);
}

TEST(DecodeTest, NamesTheCause) {
  EXPECT_INPUT_ERROR(Read(""), "the file is empty");
  EXPECT_INPUT_ERROR(Read("<html>"), "it is a web page");
  EXPECT_INPUT_ERROR(Read("GIF89a"), "the GIF file is truncated");
  EXPECT_INPUT_ERROR(Read("\xff\xd8\xff\xe0"), "the JPEG file is truncated");
  EXPECT_INPUT_ERROR(Read("\x89PNG\r\n\x1a\n"), "the PNG file is truncated");
  EXPECT_INPUT_ERROR(ReadImageFile(TestFolder() / "gone.png"), "No such file");
}

TEST(DecodeTest, RefusesAHugeHeaderBeforeAllocating) {
  constexpr char kHeader[] =
      "\xff\xd8\xff\xc0\x00\x0b\x08\xea\x60\xea\x60\x01\x01\x11\x00"
      "\xff\xda\x00\x08\x01\x01\x00\x00\x3f\x00";
  EXPECT_INPUT_ERROR(Read({kHeader, sizeof(kHeader)}), "60000 x 60000 pixels");
  EXPECT_INPUT_ERROR(Read("P6 60000 60000 255 "), "60000 x 60000 pixels");
  EXPECT_INPUT_ERROR(Read("P6 1 400000000 255 "), "the limit for a side is 100000");
}

TEST(DecodeTest, AHugeFileIsRefusedByItsFirstBytesOrItsSize) {
  const auto read = [](std::string_view start) {
    WriteTestFile(TestFolder() / "huge.jpg", start);
    std::filesystem::resize_file(TestFolder() / "huge.jpg", 10 * kLargestImageFile);
    ReadImageFile(TestFolder() / "huge.jpg");
  };
  EXPECT_INPUT_ERROR(read("....ftyp"), "video");
  EXPECT_INPUT_ERROR(read("\xff\xd8"), "above the limit of 2048");
}

}  // namespace
}  // namespace lockstep
