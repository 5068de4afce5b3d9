#include "models/weights/unwrap.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "models/io/json.h"
#include "testing/support/errors.h"

namespace lockstep {
namespace {

using testing::ElementsAre;

std::vector<std::string> States(const char* json) {
  std::vector<std::string> states;
  for (const Value::Dict& state : StatesIn(RequireJson(json))) states.push_back(ToJson(state));
  return states;
}

TEST(UnwrapTest, FlattensAndDropsWrappersAtAnyDepth) {
  EXPECT_THAT(States(R"({"a": {"module.net._orig_mod.w": 1}, "my_module.w": 2})"),
              ElementsAre(R"({"a.net.w":1,"my_module.w":2})"));
  EXPECT_THAT(States(R"({"state_dict": {"w": 1}, "ema": {"w": 2}})"),
              ElementsAre(R"({"w":1})", R"({"state_dict.w":1,"ema.w":2})"));
  EXPECT_INPUT_ERROR(StatesIn(Value::Unknown{"torchvision.ResNet"}), "state_dict() instead");
}

TEST(UnwrapTest, APrefixEndsAtADot) {
  EXPECT_THAT(PrefixesOf({{"pre_head.w", 1}, {"model.head.w", 2}, {"head.w", 3}}, "head.w"),
              ElementsAre("model.", ""));
}

TEST(UnwrapTest, PrefersTheOnlineNetworkButDinosTeacher) {
  EXPECT_THAT(PreferredNetworks({"momentum_backbone.", "backbone."}), ElementsAre("backbone."));
  EXPECT_THAT(PreferredNetworks({"model.encoder_k.", "model.encoder_q."}),
              ElementsAre("model.encoder_q."));
  EXPECT_THAT(PreferredNetworks({"student.backbone.", "teacher.backbone."}),
              ElementsAre("teacher.backbone."));
  EXPECT_THAT(PreferredNetworks({"a.", "b."}), ElementsAre("a.", "b."));
}

}  // namespace
}  // namespace lockstep
