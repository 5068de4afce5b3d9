#include "trainers/data/image/datasets/raw_images.h"

#include <gtest/gtest.h>

#include "testing/support/errors.h"
#include "testing/support/files.h"
#include "trainers/data/image/image_data.h"

namespace lockstep {
namespace {

std::string BigEndian(std::initializer_list<int64_t> numbers) {
  std::string bytes;
  for (const int64_t number : numbers) {
    for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(number >> shift);
  }
  return bytes;
}

std::string RandomBytes(KeyedRandom& random, int64_t count) {
  std::string bytes;
  while (std::ssize(bytes) < count) bytes += static_cast<char>(random.Below(256));
  return bytes;
}

TEST(RawImagesTest, RandomIdxFilesComeBackWholeAndAnyCutIsNoticed) {
  for (int seed = 0; seed < 100; ++seed) {
    KeyedRandom random(RandomUse::kDemoData, {seed});
    const int64_t count = 1 + random.Below(9);
    const int64_t height = 1 + random.Below(9);
    const int64_t width = 1 + random.Below(9);
    const std::string pixels = RandomBytes(random, count * height * width);
    const std::string labels = RandomBytes(random, count);
    const std::string file = BigEndian({0x803, count, height, width}) + pixels;
    WriteTestFile(TestFolder() / "MNIST/raw/train-images-idx3-ubyte", file);
    WriteTestFile(TestFolder() / "MNIST/raw/train-labels-idx1-ubyte",
                  BigEndian({0x801, count}) + labels);
    const auto images = OpenTrainingSet({TestFolder()});
    ASSERT_EQ(images->size(), count);
    RgbxImage image;
    images->Read(count - 1, image, nullptr);
    EXPECT_EQ(image.size().width, width);
    EXPECT_EQ(image.row(static_cast<int>(height - 1))[4 * width - 2],
              static_cast<uint8_t>(pixels.back()));
    EXPECT_EQ(images->label(count - 1), static_cast<uint8_t>(labels.back()));

    WriteTestFile(TestFolder() / "MNIST/raw/train-images-idx3-ubyte",
                  file.substr(0, random.Below(std::ssize(file))));
    EXPECT_THROW(OpenTrainingSet({TestFolder()}), InputError);
  }
}

TEST(RawImagesTest, CifarIsPlanesAfterItsLabels) {
  const std::string planes =
      std::string(1024, 'r') + std::string(1024, 'g') + std::string(1024, 'b');
  WriteTestFile(TestFolder() / "10/data_batch_1.bin", "\1" + planes);
  WriteTestFile(TestFolder() / "10/batches.meta.txt", "airplane\nautomobile\n\n");
  for (const char* name : {"train.bin", "test.bin"})
    WriteTestFile(TestFolder() / "100/cifar-100-binary" / name, "\1\7" + planes);
  for (const auto& [folder, label] : {std::pair("10", "automobile"), {"100", "7"}}) {
    const auto images = OpenTrainingSet({TestFolder() / folder});
    RgbxImage image;
    images->Read(0, image, nullptr);
    EXPECT_EQ(std::string(image.row(31) + 124, image.row(31) + 127), "rgb");
    EXPECT_EQ(images->classes().at(images->label(0)), label);
  }
}

}  // namespace
}  // namespace lockstep
