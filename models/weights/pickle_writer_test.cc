#include "models/weights/pickle_writer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "models/weights/torch_objects.h"

namespace lockstep {
namespace {

TEST(PickleWriterTest, TheReaderGetsEveryTypeBack) {
  const StoredTensor strided(*FindElementType(&ElementType::name, "uint8"), {2}, {2}, 1,
                             SharedBytes::Own("abcd"));
  const Value original = Value::Dict{
      {"list", Value::List{Value(), true, -7, int64_t{1} << 40, 0.1, "é"}}, {"tensor", strided}};
  const TorchPickle pickle = PickleForTorch(original);
  ASSERT_THAT(pickle.storages, testing::ElementsAre("bcd"));

  ByteReader reader(pickle.bytes);
  const Value value = InterpretPickle(ReadPickle(reader), {{"0", SharedBytes::Own("bcd")}});
  const Value::List& list = value.At("list").AsList();
  EXPECT_NE(list[0].If<std::monostate>(), nullptr);
  EXPECT_TRUE(list[1].AsBool());
  EXPECT_EQ(list[2].AsInt(), -7);
  EXPECT_EQ(list[3].AsInt(), int64_t{1} << 40);
  EXPECT_EQ(list[4].AsNumber(), 0.1);
  EXPECT_EQ(list[5].AsString(), "é");
  EXPECT_THAT(value.At("tensor").AsTensor().strides(), testing::ElementsAre(2));
}

}  // namespace
}  // namespace lockstep
