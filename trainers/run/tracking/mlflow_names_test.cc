#include "trainers/run/tracking/mlflow_names.h"

#include <gtest/gtest.h>

#include "models/io/json.h"

namespace lockstep {
namespace {

// //testing/e2e:mlflow_test holds the rest to MLflow's own server.
TEST(MlflowNamesTest, AKeyIsAPlainPathInAscii) {
  EXPECT_EQ(MlflowKey("my set/top-1"), "my set/top-1");
  EXPECT_EQ(MlflowKey("val/lr=0.1/top1"), "val/lr_0.1/top1");
  EXPECT_EQ(MlflowKey("dög/top1"), "d_c3_b6g/top1");
  EXPECT_EQ(MlflowKey("../a//./top1"), "_./a/_./top1");
  EXPECT_EQ(MlflowKey("/a'b/top1"), "_a_b/top1");
  EXPECT_EQ(MlflowKey(std::string(300, 'a') + "/top1"), std::string(245, 'a') + "/top1");
}

TEST(MlflowNamesTest, ParametersAreTheSettingsThatHaveAValue) {
  Value config = RequireJson(R"({"format_version": 2, "trainer": "moco", "given": {"lr": 0.5},
      "options": {"lr": 0.5, "resume": "", "gpu": null, "mlp": false}, "world": {"nodes": 1}})");
  config.Set("data", Value::Dict{{"classes", std::string(479, 'a') + "öö"}});
  EXPECT_EQ(MlflowParameters(config), (std::map<std::string, std::string>{
                                          {"trainer", "moco"},
                                          {"lr", "0.5"},
                                          {"mlp", "false"},
                                          {"world.nodes", "1"},
                                          {"data.classes", std::string(479, 'a') + "\\xc3..."}}));
}

}  // namespace
}  // namespace lockstep
