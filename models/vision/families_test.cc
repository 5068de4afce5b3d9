#include "models/vision/families.h"

#include <ATen/record_function.h>
#include <gtest/gtest.h>
#include <torch/types.h>

#include <set>

#include "testing/support/errors.h"

namespace lockstep {
namespace {

TEST(FamiliesTest, KnowsTheFeatureDimensions) {
  EXPECT_EQ(FindArchitecture("resnet8_cifar").feature_dim, 64);
  EXPECT_EQ(FindArchitecture("resnet18_encoder").feature_dim, 512);
  EXPECT_EQ(FindArchitecture("wide_resnet50_2").feature_dim, 2048);
  EXPECT_EQ(FindArchitecture("resnet50w2x_cls").feature_dim, 4096);
}

TEST(FamiliesTest, ListsTheChoices) {
  EXPECT_INPUT_ERROR(FindArchitecture("vgg16"), "'vgg16' is unknown; choose one of resnet18, ");
}

using Shapes = std::multiset<std::vector<int64_t>>;

TEST(ResNetFamilyTest, TheNormCallsAreThoseThatTheNetworkMakes) {
  static Shapes seen;
  const auto note = [](const at::RecordFunction& call) -> std::unique_ptr<at::ObserverContext> {
    if (call.name() == std::string_view("aten::batch_norm")) {
      seen.insert(call.inputs()[0].toTensor().sizes().vec());
    }
    return nullptr;
  };
  at::addThreadLocalCallback(at::RecordFunctionCallback(note).needsInputs(true));
  for (const char* name : {"resnet8_cifar", "resnext50_32x4d"}) {
    const Architecture& architecture = FindArchitecture(name);
    const auto network = MakeBackbone(architecture);
    network->eval();
    seen.clear();
    network->Features(at::zeros({2, 37, 50, 3}, at::kByte));
    Shapes expected;
    for (const NormCall& call : ResNetFamily().norm_calls(architecture, 2, {50, 37}, {}))
      expected.insert(call.shape);
    EXPECT_EQ(seen, expected) << name;
  }
}

}  // namespace
}  // namespace lockstep
