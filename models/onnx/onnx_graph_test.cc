#include "models/onnx/onnx_graph.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace lockstep {
namespace {

// The tests in testing/parity run whole models in ONNX Runtime.
TEST(OnnxGraphTest, NamesEachValueOnceAndKeepsTheMetadata) {
  OnnxGraph graph;
  graph.Input("x", "float32", {"batch", 4});
  const std::string first = graph.Node("Mul", {"x", graph.Scalar(2)});
  const std::string second = graph.Node("Mul", {first, graph.Scalar(3)});
  EXPECT_NE(first, second);
  graph.Output(second, "logits", {"batch", 4});
  const std::string bytes = graph.Finish({{"classes", "[\"ant\"]"}});
  EXPECT_TRUE(bytes.starts_with("\x08\x08"));  // The first field is the version of the format.
  for (const char* part : {"batch", "logits", "[\"ant\"]"})
    EXPECT_THAT(bytes, testing::HasSubstr(part));
}

}  // namespace
}  // namespace lockstep
