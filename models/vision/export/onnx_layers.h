#ifndef LOCKSTEP_MODELS_VISION_EXPORT_ONNX_LAYERS_H_
#define LOCKSTEP_MODELS_VISION_EXPORT_ONNX_LAYERS_H_

#include <torch/types.h>

#include <set>
#include <string>
#include <utility>

#include "models/io/value.h"
#include "models/vision/export/onnx_graph.h"
#include "models/weights/state_dict.h"

namespace lockstep {

inline constexpr char kOnnxInput[] = "pixel_values";

// Adds the layers that all families have to a graph. Each takes and returns the names of values.
class OnnxLayers {
 public:
  using Integers = OnnxGraph::Integers;

  OnnxLayers(OnnxGraph& graph, Value tensors) : graph_(graph), tensors_(std::move(tensors)) {}

  std::string Linear(const std::string& x, const std::string& layer) {
    const std::string product = graph_.Node(
        "MatMul", {x, graph_.Weights(layer + ".weight", Store(Tensor(layer + ".weight").t()))});
    return Has(layer + ".bias") ? graph_.Node("Add", {product, Weights(layer + ".bias")}) : product;
  }

 protected:
  bool Has(const std::string& name) const { return tensors_.Find(name) != nullptr; }
  at::Tensor Tensor(const std::string& name) const { return Restore(tensors_.At(name).AsTensor()); }
  std::string Weights(const std::string& name) {
    return added_.insert(name).second ? graph_.Weights(name, tensors_.At(name).AsTensor()) : name;
  }

  std::string Slice(const std::string& x, int64_t axis, int64_t begin, int64_t end) {
    return graph_.Node(
        "Slice", {x, graph_.Constant({begin}), graph_.Constant({end}), graph_.Constant({axis})});
  }
  // A size of 0 stays as it is.
  std::string Reshape(const std::string& x, const Integers& sizes) {
    return graph_.Node("Reshape", {x, graph_.Constant(sizes)});
  }
  std::string Permute(const std::string& x, const Integers& order) {
    return graph_.Node("Transpose", {x}, {{"perm", order}});
  }

  OnnxGraph& graph_;
  Value tensors_;
  std::set<std::string> added_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_EXPORT_ONNX_LAYERS_H_
