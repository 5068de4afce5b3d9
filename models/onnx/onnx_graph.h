#ifndef LOCKSTEP_MODELS_ONNX_ONNX_GRAPH_H_
#define LOCKSTEP_MODELS_ONNX_ONNX_GRAPH_H_

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "models/io/value.h"

namespace lockstep {

// Builds an ONNX model of opset 17. Values go by name.
class OnnxGraph {
 public:
  using Integers = std::vector<int64_t>;
  using Attributes = std::vector<std::pair<std::string, std::variant<int64_t, float, Integers>>>;
  using Sizes = std::vector<std::variant<int64_t, std::string>>;  // A name stands for a free size.
  using Metadata = std::vector<std::pair<std::string, std::string>>;

  OnnxGraph();
  ~OnnxGraph();

  // Each of these returns the name of what it adds. A type has a name such as "float32".
  std::string Input(const std::string& name, std::string_view type, const Sizes& sizes);
  // The tensor must be row-major. Without a name it gets a new one.
  std::string Weights(const std::string& name, const StoredTensor& tensor);
  std::string Constant(const Integers& values);
  std::string Scalar(float value);
  std::string Node(const std::string& type, const std::vector<std::string>& inputs,
                   const Attributes& attributes = {});
  std::string Cast(const std::string& value, std::string_view type);

  // `value` is in float32.
  void Output(const std::string& value, const std::string& name, const Sizes& sizes);

  // Returns the file's bytes. Throws InputError if the model is too large for one file.
  std::string Finish(const Metadata& metadata);

 private:
  struct Model;

  std::unique_ptr<Model> model_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_ONNX_ONNX_GRAPH_H_
