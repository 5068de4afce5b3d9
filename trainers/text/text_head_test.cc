#include "trainers/text/text_head.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testing/support/errors.h"
#include "trainers/text/nli_demo.h"

namespace lockstep {
namespace {

using testing::ElementsAre;

ModelFolder ModelOf(const std::vector<std::string>& names) {
  ModelFolder model = DemoModel();
  Value::Dict by_id;
  for (const std::string& name : names) by_id.emplace_back(std::to_string(by_id.size()), name);
  model.config.Set("id2label", by_id);
  model.tensors = {
      {"classifier.bias",
       StoredTensor::Dense(*FindElementType(&ElementType::name, "float32"), {std::ssize(names)},
                           SharedBytes::Own(std::string(4 * names.size(), '\0')))}};
  return model;
}

TextHead Choose(const LabelScheme& scheme, const ModelFolder& model,
                const std::optional<TrainingLabels>& training = {}) {
  std::vector<std::string> warnings;
  TextHead head = ChooseHead({.format = {.scheme = scheme}}, model, training, warnings);
  EXPECT_EQ(warnings.size(), head.model_classes.empty() ? 1 : 0);
  return head;
}

TEST(TextHeadTest, MatchesAModelsClassesByName) {
  const TextHead nli = Choose({}, ModelOf({"contradiction", "entailment", "neutral"}));
  EXPECT_THAT(nli.model_classes, ElementsAre(1, 2, 0));
  EXPECT_THAT(nli.Names(), ElementsAre("entailment", "neutral", "contradiction"));
  EXPECT_THAT(Choose({TargetKind::kClasses, {"b", "a"}}, ModelOf({"a", "b"})).model_classes,
              ElementsAre(1, 0));
  EXPECT_THAT(
      Choose({TargetKind::kClasses, {"b", "a"}}, ModelOf({"LABEL_0", "LABEL_1"})).model_classes,
      ElementsAre(0, 1));
}

TEST(TextHeadTest, OnlyTrainingStartsAClassifierAfresh) {
  const ModelFolder model = ModelOf({"a", "b", "c"});
  EXPECT_EQ(
      Choose({TargetKind::kClasses}, model, TrainingLabels{.classes = {"c", "a"}}).Names().size(),
      3);
  EXPECT_THAT(Choose({TargetKind::kClasses}, model, TrainingLabels{.classes = {"a", "d"}}).Names(),
              ElementsAre("a", "d"));
  EXPECT_TRUE(Choose({TargetKind::kRegression}, model, TrainingLabels{}).model_classes.empty());
  EXPECT_INPUT_ERROR(Choose({TargetKind::kClasses, {"a", "d"}}, model), "are [a, b, c]");
  EXPECT_INPUT_ERROR(Choose({}, model), "--model_labels");
}

TEST(TextHeadTest, AModelThatWasSavedInTheUsersWordsIsStillForNli) {
  const TextHead head = TextHead::Nli(true, ParseLabelMap("yes:e,no:not_entailment"));
  ModelFolder model = ModelOf(head.Names());
  EXPECT_EQ(KindOf(model), TargetKind::kClasses);
  for (const auto& [key, value] : ConfigEntries(*head.MakeTarget(), {}))
    model.config.Set(key.AsString(), value);
  EXPECT_EQ(KindOf(model), TargetKind::kNli);
  EXPECT_THAT(Choose({}, model).Names(), ElementsAre("entailment", "not_entailment"));
}

}  // namespace
}  // namespace lockstep
