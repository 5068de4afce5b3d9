#ifndef LOCKSTEP_MODELS_VISION_EXPORT_ONNX_GRAPH_H_
#define LOCKSTEP_MODELS_VISION_EXPORT_ONNX_GRAPH_H_

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "models/io/value.h"

namespace lockstep {

// Builds an ONNX model of opset 17 with one input and one output, in float32. Values go by name.
class OnnxGraph {
 public:
  using Integers = std::vector<int64_t>;
  using Attributes = std::vector<std::pair<std::string, std::variant<int64_t, float, Integers>>>;

  // The input has a free batch size, and then `sizes`.
  OnnxGraph(const std::string& input, const Integers& sizes);
  ~OnnxGraph();

  // Each of these returns the name of what it adds. A tensor must be row-major float32.
  std::string Weights(const std::string& name, const StoredTensor& tensor);
  std::string Constant(const Integers& values);
  std::string Scalar(float value);
  std::string Node(const std::string& type, const std::vector<std::string>& inputs,
                   const Attributes& attributes = {});

  // Returns the file's bytes. `value` becomes the output, [batch, width]. Throws InputError if the
  // model is too large for one file.
  std::string Finish(const std::string& value, const std::string& output, int64_t width,
                     const std::vector<std::pair<std::string, std::string>>& metadata);

 private:
  struct Model;

  std::unique_ptr<Model> model_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_EXPORT_ONNX_GRAPH_H_
