#include "trainers/text/text_model.h"

#include <gtest/gtest.h>

#include "models/text/families/families.h"
#include "testing/support/errors.h"
#include "trainers/text/nli_demo.h"

namespace lockstep {
namespace {

TEST(TextModelTest, TheLengthMustLeaveRoomForBothTextsAndFitThePositions) {
  const ModelFolder model = DemoModel();
  const TextConfig config = ReadTextConfig(model.config);
  EXPECT_EQ(OpenTokenizer(5, model, config).special_tokens(), 3);
  EXPECT_INPUT_ERROR(OpenTokenizer(4, model, config), "from 5 to 512");
  EXPECT_INPUT_ERROR(OpenTokenizer(513, model, config), "from 5 to 512");
  EXPECT_INPUT_ERROR(OpenModel({}), "no model is named");
}

}  // namespace
}  // namespace lockstep
