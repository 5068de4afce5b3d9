#include "models/onnx/onnx_layers.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "models/ops/plain/quantize.h"
#include "models/weights/state_dict.h"

namespace lockstep {

using Name = OnnxLayers::Name;

at::Tensor OnnxLayers::Tensor(const std::string& name) const {
  return Restore(tensors_.At(name).AsTensor());
}

Name OnnxLayers::Once(const std::string& key, const std::function<Name()>& add) {
  if (!added_.contains(key)) added_.emplace(key, add());
  return added_.at(key);
}

Name OnnxLayers::Weights(const std::string& name) {
  return Once(name, [&] { return graph_.Weights(name, tensors_.At(name).AsTensor()); });
}

Name OnnxLayers::Constant(const at::Tensor& tensor) { return graph_.Weights("", Store(tensor)); }

Name OnnxLayers::Slice(const Name& x, int64_t axis, int64_t begin, int64_t end) {
  return graph_.Node(
      "Slice", {x, graph_.Constant({begin}), graph_.Constant({end}), graph_.Constant({axis})});
}

Name OnnxLayers::Reduce(const std::string& type, const Name& x, const Integers& axes, bool keeps) {
  const int64_t keepdims = keeps ? 1 : 0;
  // In this opset, only ReduceSum takes its axes as an input.
  if (type == "ReduceSum")
    return graph_.Node(type, {x, graph_.Constant(axes)}, {{"keepdims", keepdims}});
  return graph_.Node(type, {x}, {{"axes", axes}, {"keepdims", keepdims}});
}

Name OnnxLayers::Linear(const Name& x, const std::string& layer) {
  if (int8_) return LinearInInt8(x, layer);
  const std::string weight = layer + ".weight";
  const Name product =
      graph_.Node("MatMul", {x, Once(weight, [&] {
                               return graph_.Weights(weight, Store(Tensor(weight).flatten(1).t()));
                             })});
  return Has(layer + ".bias") ? Add(product, Weights(layer + ".bias")) : product;
}

// DynamicQuantizeLinear would take one range for the whole batch, so each row's is spelled out.
Name OnnxLayers::LinearInInt8(const Name& x, const std::string& layer) {
  const auto of_input = [&](const char* part, const std::function<Name()>& add) {
    return Once(x + part, add);
  };
  const auto bound = [&](const char* reduce, const char* limit) {
    return graph_.Node(limit, {Reduce(reduce, x, {-1}, /*keeps=*/true), Scalar(0)});
  };
  const Name low = of_input(" low", [&] { return bound("ReduceMin", "Min"); });
  const Name scale = of_input(" scale", [&] {
    const Name step =
        graph_.Node("Div", {graph_.Node("Sub", {bound("ReduceMax", "Max"), low}), Scalar(255)});
    return graph_.Node("Max", {step, Scalar(std::numeric_limits<float>::min())});
  });
  const Name minus_zero =
      of_input(" zero", [&] { return graph_.Node("Round", {graph_.Node("Div", {low, scale})}); });
  const Name bytes = of_input(" bytes", [&] {
    const Name codes = graph_.Node("Sub", {Mul(x, graph_.Node("Reciprocal", {scale})), minus_zero});
    return graph_.Node("QuantizeLinear", {codes, Scalar(1), Constant(at::zeros({}, at::kByte))});
  });

  const Name weight = Once(layer + ".weight", [&] {
    const auto [values, scales] = QuantizeWeight(Tensor(layer + ".weight").flatten(1));
    const at::Tensor bias = Has(layer + ".bias") ? Tensor(layer + ".bias") : at::zeros_like(scales);
    graph_.Weights(layer + ".scales", Store(scales));
    graph_.Weights(layer + ".shifts",
                   Store(at::stack({values.sum(1, false, at::kFloat) * scales, bias})));
    return graph_.Weights(layer + ".weight", Store(values.t()));
  });
  const Name sums =
      Mul(graph_.Cast(graph_.Node("MatMulInteger", {bytes, weight}), "float32"), layer + ".scales");

  // One small product gives both the zero point's term and the bias.
  const Name factors = of_input(" factors", [&] {
    return Add(Mul(Mul(minus_zero, scale), Constant(at::tensor({1.F, 0.F}))),
               Constant(at::tensor({0.F, 1.F})));
  });
  return Add(Mul(sums, scale), graph_.Node("MatMul", {factors, layer + ".shifts"}));
}

Name OnnxLayers::LayerNorm(const Name& x, const std::string& layer, double epsilon) {
  const Name bias = Has(layer + ".bias") ? Weights(layer + ".bias")
                                         : Constant(at::zeros_like(Tensor(layer + ".weight")));
  return graph_.Node("LayerNormalization", {x, Weights(layer + ".weight"), bias},
                     {{"epsilon", static_cast<float>(epsilon)}});
}

// Runtimes know these forms of GELU, and fuse them.
Name OnnxLayers::Activate(Activation activation, const Name& x) {
  const auto gelu = [&](const Name& odd) { return Mul(Mul(x, Add(odd, Scalar(1))), Scalar(0.5)); };
  switch (activation) {
    case Activation::kGelu:
      return gelu(graph_.Node("Erf", {graph_.Node("Div", {x, Scalar(std::numbers::sqrt2)})}));
    case Activation::kTanhGelu: {
      const Name cubic = Add(x, Mul(graph_.Node("Pow", {x, Scalar(3)}), Scalar(0.044715)));
      return gelu(graph_.Node("Tanh", {Mul(cubic, Scalar(std::sqrt(2 / std::numbers::pi)))}));
    }
    case Activation::kRelu:
      return graph_.Node("Relu", {x});
    case Activation::kTanh:
      return graph_.Node("Tanh", {x});
    case Activation::kSilu:
      return Mul(x, graph_.Node("Sigmoid", {x}));
    case Activation::kHardSwish:
      break;
  }
  return graph_.Node("HardSwish", {x});
}

Name OnnxLayers::Gated(Activation activation, const Name& x, int64_t half) {
  return Mul(Activate(activation, Slice(x, -1, 0, half)), Slice(x, -1, half));
}

std::array<Name, 3> OnnxLayers::SplitProjection(const Name& qkv, int64_t size, int64_t heads) {
  const auto part = [&](int64_t i) {
    return SplitHeads(Slice(qkv, 2, i * size, (i + 1) * size), heads);
  };
  return {part(0), part(1), part(2)};
}

Name OnnxLayers::Rotate(const Name& x, const Name& cos, const Name& sin, int64_t head_dim) {
  return Add(Mul(x, cos),
             Mul(Concat({Slice(x, 3, head_dim / 2), Slice(x, 3, 0, head_dim / 2)}, 3), sin));
}

Name OnnxLayers::Attend(const std::array<Name, 3>& qkv, double scale, const Name& bias) {
  const auto& [queries, keys, values] = qkv;
  const Name scores =
      Mul(graph_.Node("MatMul", {queries, Permute(keys, {0, 1, 3, 2})}), Scalar(scale));
  const Name weights = graph_.Node("Softmax", {bias.empty() ? scores : Add(scores, bias)});
  return Reshape(Permute(graph_.Node("MatMul", {weights, values}), {0, 2, 1, 3}), {0, 0, -1});
}

}  // namespace lockstep
