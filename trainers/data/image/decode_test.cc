#include "trainers/data/image/decode.h"

#include <gtest/gtest.h>

#include "testing/errors.h"
#include "testing/files.h"

namespace lockstep {
namespace {

// //testing:image_files_test holds the pixels of every flavour of file to Pillow's.
void Read(std::string_view content) {
  WriteTestFile(TestFolder() / "photo.jpg", content);
  RgbxImage image;
  ReadImage(TestFolder() / "photo.jpg", image);
}

TEST(DecodeTest, NamesTheFileAndTheCause) {
  EXPECT_INPUT_ERROR(Read(""), "photo.jpg: the file is empty");
  EXPECT_INPUT_ERROR(Read("<html>"), "photo.jpg: it is neither a JPEG nor a PNG");
  EXPECT_INPUT_ERROR(Read("\xff\xd8\xff\xe0"), "photo.jpg: the JPEG file is truncated");
  EXPECT_INPUT_ERROR(Read("\x89PNG\r\n\x1a\n"), "photo.jpg: the PNG file is truncated");
  RgbxImage image;
  EXPECT_INPUT_ERROR(ReadImage(TestFolder() / "gone.png", image), "gone.png: No such file");
}

TEST(DecodeTest, RefusesAHugeHeaderBeforeAllocating) {
  constexpr char kHeader[] =
      "\xff\xd8\xff\xc0\x00\x0b\x08\xea\x60\xea\x60\x01\x01\x11\x00"
      "\xff\xda\x00\x08\x01\x01\x00\x00\x3f\x00";
  EXPECT_INPUT_ERROR(Read({kHeader, sizeof(kHeader)}), "60000 x 60000 pixels");
}

}  // namespace
}  // namespace lockstep
