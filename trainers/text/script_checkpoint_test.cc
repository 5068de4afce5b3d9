#include "trainers/text/script_checkpoint.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testing/support/files.h"
#include "trainers/text/nli_demo.h"

namespace lockstep {
namespace {

TEST(ScriptCheckpointTest, ItsOptimizerIsRenumberedForAnotherOrderOfTensors) {
  const auto group = [](Value::List numbers) {
    return Value::Dict{{"params", std::move(numbers)}};
  };
  const Value::Dict tensors = {{"a.weight", 0}, {"a.bias", 0}, {"b.weight", 0}};
  const Value::Dict optimizer = {
      {"param_groups", Value::List{group({0, 1}), group(Value::List(1, 2))}}};
  ScriptCheckpoint{tensors, optimizer, /*step=*/7, 1, 1, Value::Dict()}.Write(TestFolder());
  EXPECT_EQ(ScriptUpdates(TestFolder()), 7);

  ModelFolder model = DemoModel();
  UseScriptWeights(TestFolder() / "model.pt", model);
  const Value renumbered =
      ScriptOptimizer(TestFolder(), model, {{{"b.weight", "a.weight"}, {"a.bias"}}});
  EXPECT_EQ(renumbered.At("param_groups").AsList()[0].At("params").AsList()[0].AsInt(), 1);
}

}  // namespace

}  // namespace lockstep
