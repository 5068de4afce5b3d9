#include "models/weights/safetensors.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testing/support/errors.h"

namespace lockstep {
namespace {

Value Parse(const std::string& header, const std::string& data) {
  std::string length(8, '\0');
  length[0] = static_cast<char>(header.size());
  return ParseSafetensors(SharedBytes::Own(length + header + data));
}

TEST(SafetensorsTest, ReadsWhatItWrites) {
  const auto tensor = [](const char* type, const std::vector<int64_t>& sizes, const char* bytes) {
    return StoredTensor::Dense(*FindElementType(&ElementType::name, type), sizes,
                               SharedBytes::Own(bytes));
  };
  std::string file;
  WriteSafetensors({{"a", tensor("uint8", {3}, "xyz")}, {"b", tensor("int64", {}, "12345678")}},
                   [&](std::string_view bytes) { file += bytes; });
  ASSERT_TRUE(IsSafetensors(file));
  EXPECT_EQ(file.find("12345678") % 8, 0);
  const Value value = ParseSafetensors(SharedBytes::Own(file));
  EXPECT_EQ(value.At("a").AsTensor().bytes(), "xyz");
  EXPECT_THAT(value.At("b").AsTensor().sizes(), testing::IsEmpty());
}

TEST(SafetensorsTest, NamesTheTensorThatDoesNotFit) {
  EXPECT_INPUT_ERROR(Parse(R"({"w":{"dtype":"U8","shape":[4],"data_offsets":[0,4]}})", "abc"),
                     "at the tensor w: it is truncated");
  EXPECT_INPUT_ERROR(Parse(R"({"w":{"dtype":"U8","shape":[-4],"data_offsets":[0,3]}})", "abc"),
                     "tensor w");
  EXPECT_INPUT_ERROR(Parse("{", ""), "header is damaged");
}

}  // namespace
}  // namespace lockstep
