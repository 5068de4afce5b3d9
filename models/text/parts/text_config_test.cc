#include "models/text/parts/text_config.h"

#include <gtest/gtest.h>

#include "testing/support/errors.h"

namespace lockstep {
namespace {

TEST(TextConfigTest, SizesHaveDefaultsAndLimits) {
  const Value json = Value::Dict{{"zero", 0}, {"many", 1001}};
  EXPECT_EQ(ReadSize(json, "many"), 1001);
  EXPECT_EQ(ReadSize(json, "absent", 7), 7);
  EXPECT_INPUT_ERROR(ReadSize(json, "absent"), "absent");
  EXPECT_INPUT_ERROR(ReadSize(json, "zero"), "its zero is 0");
  EXPECT_INPUT_ERROR(ReadDepth(json, "many"), "its many is 1001");
}

TEST(TextConfigTest, NamesAValueThatIsNotSupported) {
  const Value json = Value::Dict{{"positions", "rotary"}, {"is_decoder", true}};
  EXPECT_EQ(ActivationNamed("gelu_new"), Activation::kTanhGelu);
  EXPECT_INPUT_ERROR(ActivationNamed("mish"), "activation mish");
  EXPECT_INPUT_ERROR(RequireText(json, "positions", "absolute"), "positions rotary");
  EXPECT_INPUT_ERROR(RequireSwitch(json, "is_decoder", false), "is_decoder is true");
}

TEST(TextConfigTest, SetDropoutAddsNoneWhereTheFamilyHasNone) {
  TextConfig config{.output_dropout = 0.1};
  config.SetDropout(0.25);
  EXPECT_EQ(config.attention_dropout, 0.25);
  EXPECT_EQ(config.output_dropout, 0.25);
  EXPECT_EQ(config.activation_dropout, std::nullopt);
}

}  // namespace
}  // namespace lockstep
