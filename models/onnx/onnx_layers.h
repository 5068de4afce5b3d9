#ifndef LOCKSTEP_MODELS_ONNX_ONNX_LAYERS_H_
#define LOCKSTEP_MODELS_ONNX_ONNX_LAYERS_H_

#include <torch/types.h>

#include <array>
#include <functional>
#include <map>
#include <string>

#include "models/io/value.h"
#include "models/onnx/onnx_graph.h"
#include "models/ops/plain/activation_kind.h"

namespace lockstep {

// Adds the layers of image and text models to a graph. Each takes and returns the names of values,
// and finds its weights in a state dictionary, by the name of its `layer`.
class OnnxLayers {
 public:
  using Integers = OnnxGraph::Integers;
  using Name = std::string;

  // With `int8`, linear layers compute as Lockstep's own do under --eval_precision=int8.
  OnnxLayers(OnnxGraph& graph, Value tensors, bool int8 = false)
      : graph_(graph), tensors_(std::move(tensors)), int8_(int8) {}

  // These act on the last axis.
  Name Linear(const Name& x, const std::string& layer);
  Name LayerNorm(const Name& x, const std::string& layer, double epsilon);
  Name Activate(Activation activation, const Name& x);
  // The activated first half of the columns multiplies the second.
  Name Gated(Activation activation, const Name& x, int64_t half);

 protected:
  // Maps [batch, length, size] to [batch, heads, length, size / heads].
  Name SplitHeads(const Name& x, int64_t heads) {
    return Permute(Reshape(x, {0, 0, heads, -1}), {0, 2, 1, 3});
  }
  // Returns the queries, keys and values of one projection, each split into heads.
  std::array<Name, 3> SplitProjection(const Name& qkv, int64_t size, int64_t heads);
  // Applies rotary positions, which are as in Positions, but [length, head_dim].
  Name Rotate(const Name& x, const Name& cos, const Name& sin, int64_t head_dim);
  // Takes heads, and returns [batch, length, size]. `bias` is added to the scaled scores, if it is
  // set.
  Name Attend(const std::array<Name, 3>& qkv, double scale, const Name& bias = "");

  bool Has(const std::string& name) const { return tensors_.Find(name) != nullptr; }
  at::Tensor Tensor(const std::string& name) const;
  Name Weights(const std::string& name);
  Name Constant(const at::Tensor& tensor);
  // Returns what `add` gave when it was first called under `key`.
  Name Once(const std::string& key, const std::function<Name()>& add);

  Name Add(const Name& a, const Name& b) { return graph_.Node("Add", {a, b}); }
  Name Mul(const Name& a, const Name& b) { return graph_.Node("Mul", {a, b}); }
  Name Scalar(double value) { return graph_.Scalar(static_cast<float>(value)); }
  Name Slice(const Name& x, int64_t axis, int64_t begin, int64_t end = INT64_MAX);
  // A size of 0 stays as it is.
  Name Reshape(const Name& x, const Integers& sizes) {
    return graph_.Node("Reshape", {x, graph_.Constant(sizes)});
  }
  Name Permute(const Name& x, const Integers& order) {
    return graph_.Node("Transpose", {x}, {{"perm", order}});
  }
  Name Concat(const std::vector<Name>& parts, int64_t axis) {
    return graph_.Node("Concat", parts, {{"axis", axis}});
  }
  // `type` is an operator such as ReduceMean.
  Name Reduce(const std::string& type, const Name& x, const Integers& axes, bool keeps = false);

  OnnxGraph& graph_;
  Value tensors_;
  bool int8_;

 private:
  Name LinearInInt8(const Name& x, const std::string& layer);

  std::map<std::string, Name> added_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_ONNX_ONNX_LAYERS_H_
