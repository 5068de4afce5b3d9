#include "trainers/data/image/augment/rand_augment.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "testing/support/instruction_sets.h"

namespace lockstep {
namespace {

// //testing/parity:augment_test holds each operation to torchvision's.
PlanarImage Ramp() {
  PlanarImage image;
  image.Reset({37, 11});
  for (int channel = 0; channel < 3; ++channel) {
    for (size_t i = 0; i < image.size().area(); ++i)
      image.plane(channel)[i] = 20 + (i * i + 50 * channel) % 200;
  }
  return image;
}

std::vector<uint8_t> Bytes(const PlanarImage& image) {
  std::vector<uint8_t> bytes;
  for (int channel = 0; channel < 3; ++channel)
    bytes.insert(bytes.end(), image.plane(channel), image.plane(channel) + image.size().area());
  return bytes;
}

TEST(RandAugmentTest, AShiftFillsWithBlack) {
  PlanarImage shifted;
  Warp({1, 0, -2, 0, 1, 0}, Ramp(), shifted);
  EXPECT_EQ(shifted.plane(1)[1], 0);
  EXPECT_EQ(shifted.plane(1)[37 + 5], Ramp().plane(1)[37 + 3]);
}

TEST(RandAugmentTest, EveryInstructionSetGivesTheSameBytes) {
  const auto chain = [] {
    PlanarImage image = Ramp(), other;
    AutoContrast(image);
    Warp(Rotation(21, image.size()), image, other);
    AdjustSharpness(1.6F, other, image);
    Equalize(image);
    Posterize(6, image);
    SolarizeFrom(178.5F, image);
    return Bytes(image);
  };
  const std::vector<uint8_t> expected = chain();
  EXPECT_LE(std::ranges::max(expected), 178);
  OnEachInstructionSet([&] { EXPECT_EQ(chain(), expected); });
}

}  // namespace
}  // namespace lockstep
