#include "models/vision/config_checks.h"

#include <gtest/gtest.h>

#include "models/io/json.h"
#include "testing/support/errors.h"

namespace lockstep {
namespace {

TEST(ConfigChecksTest, NameWhatIsNotSupported) {
  const Value config = RequireJson(
      R"({"depth": 2.5, "hidden_act": "swish", "model_args": {"drop_rate": 0.1, "qk_norm": true}})");
  EXPECT_EQ(ConfigSize(config, "heads", 12), 12);
  EXPECT_INPUT_ERROR(ConfigSize(config, "depth"), "its depth is 2.5");
  RequireSetting(config, "num_channels", 3);
  EXPECT_INPUT_ERROR(RequireSetting(config, "hidden_act", "gelu"),
                     R"(hidden_act is "swish", and only "gelu")");
  EXPECT_INPUT_ERROR(RequireModelArguments(config, {"depth"}), "has qk_norm");
}

}  // namespace
}  // namespace lockstep
