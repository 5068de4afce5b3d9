#include "models/ops/pixels.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "testing/support/tensors.h"

namespace lockstep {
namespace {

TEST(PixelsTest, NormalisesEachChannelAndStaysChannelsLast) {
  const at::Tensor bytes = torch::randint(256, {2, 4, 5, 3}, at::kByte);
  const at::Tensor pixels = NormalizePixels(bytes, at::kFloat);
  EXPECT_TRUE(pixels.is_contiguous(at::MemoryFormat::ChannelsLast));
  EXPECT_TRUE(Close(pixels.select(1, 0), (bytes.select(3, 0) / 255.0 - 0.485) / 0.229, 1e-6));
  EXPECT_TRUE(Close(pixels.select(1, 2), (bytes.select(3, 2) / 255.0 - 0.406) / 0.225, 1e-6));
}

}  // namespace
}  // namespace lockstep
