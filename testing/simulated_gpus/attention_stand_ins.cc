// FlashAttention and memory-efficient attention in both directions, with the CUDA forms of dropout
// and softmax. They check what depends on values; LibTorch checks the rest on the dry runtime.

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/SDPBackend.h>
#include <ATen/native/transformers/attention.h>
#include <torch/library.h>
#include <torch/types.h>

#include "testing/simulated_gpus/stand_in.h"

namespace lockstep::simulated {
namespace {

constexpr int64_t kMaxFlashHeadSize = 256;

// Attention over [..., rows, head size], in float32. Both directions draw the same dropout mask if
// their generators stand alike.
class Attention {
 public:
  Attention(const Arguments& arguments, const std::array<at::Tensor, 3>& inputs,
            const at::Tensor& bias, const at::Generator& generator)
      : type_(inputs[0].scalar_type()),
        q_(inputs[0].to(at::kFloat)),
        k_(inputs[1].to(at::kFloat)),
        v_(inputs[2].to(at::kFloat)),
        scale_(arguments["scale"].toOptional<double>().value_or(1 / std::sqrt(q_.size(-1)))) {
    const double dropout = arguments["dropout_p"].toDouble();
    TORCH_CHECK(dropout < 1, "attention's dropout must be below 1");
    const at::Tensor scores = q_.matmul(k_.mT()) * scale_;
    if (bias.defined()) scores.add_(bias);
    if (arguments["is_causal"].toBool()) {
      TORCH_CHECK(q_.size(-2) == k_.size(-2),
                  "the kernels align a causal mask that is not square differently");
      scores.add_(at::full_like(scores, -INFINITY).triu(1));
    }
    weights_ = scores.softmax(-1);
    kept_ = at::empty_like(scores).bernoulli_(1 - dropout, generator) / (1 - dropout);
  }

  at::Tensor Output() const { return (weights_ * kept_).matmul(v_).to(type_); }

  // Returns those of the queries, keys, values and bias.
  std::array<at::Tensor, 4> Gradients(const at::Tensor& upstream) const {
    TORCH_CHECK(upstream.scalar_type() == type_, "attention's gradient must have the query's type");
    const at::Tensor dy = upstream.to(at::kFloat);
    const at::Tensor weighted = dy.matmul(v_.mT()) * kept_ * weights_;
    const at::Tensor d_bias = weighted - weights_ * weighted.sum(-1, true),
                     d_scores = d_bias * scale_;
    return {d_scores.matmul(k_).to(type_), d_scores.mT().matmul(q_).to(type_),
            (weights_ * kept_).mT().matmul(dy).to(type_), d_bias.to(type_)};
  }

 private:
  at::ScalarType type_;
  at::Tensor q_, k_, v_;
  double scale_;
  at::Tensor weights_, kept_;
};

// A call without dropout leaves the device's generator alone.
at::Tensor DrawSeed(const Arguments& arguments) {
  const at::Tensor seed = at::zeros({1}, at::kLong);
  return arguments["dropout_p"].toDouble() > 0 ? seed.random_(arguments.generator) : seed;
}

at::Generator GeneratorOf(const at::Tensor& seed) {
  return at::detail::createCPUGenerator(seed.item<int64_t>());
}

std::array<at::Tensor, 3> Inputs(const Arguments& arguments) {
  return {arguments.tensor("query"), arguments.tensor("key"), arguments.tensor("value")};
}

// Each sequence's rows of a packed [tokens, heads, head size], as [heads, rows, head size].
std::vector<at::Tensor> Sequences(const at::Tensor& packed, const at::Tensor& bounds,
                                  int64_t longest) {
  const at::Tensor lengths = bounds.diff().to(at::kLong);
  TORCH_CHECK(bounds[0].item<int>() == 0 && lengths.sum().item<int64_t>() == packed.size(0),
              "FlashAttention leaves rows outside its sequences unwritten");
  TORCH_CHECK(lengths.max().item<int64_t>() <= longest,
              "a sequence is longer than FlashAttention was told");
  return packed.transpose(0, 1).split_with_sizes(
      {lengths.const_data_ptr<int64_t>(), static_cast<size_t>(lengths.numel())}, 1);
}

// FlashAttention aligns the last query with the last key, and takes a negative size as no limit.
at::Tensor WindowBias(const Arguments& arguments, int64_t queries, int64_t keys) {
  const auto size = [&](const char* name) {
    const int64_t given = arguments[name].toOptional<int64_t>().value_or(-1);
    return given < 0 ? keys : given;
  };
  const at::Tensor hidden = at::full({queries, keys}, -INFINITY);
  return hidden.tril(keys - queries - size("window_size_left") - 1) +
         hidden.triu(keys - queries + size("window_size_right") + 1);
}

std::vector<Attention> FlashSequences(const Arguments& arguments, const at::Tensor& seed) {
  const auto [q, k, v] = Inputs(arguments);
  const auto queries = Sequences(q, arguments.tensor("cum_seq_q"), arguments["max_q"].toInt());
  const auto keys = Sequences(k, arguments.tensor("cum_seq_k"), arguments["max_k"].toInt());
  const auto values = Sequences(v, arguments.tensor("cum_seq_k"), arguments["max_k"].toInt());
  TORCH_CHECK(queries.size() == keys.size(), "queries and keys must have as many sequences");
  const at::Generator generator = GeneratorOf(seed);
  std::vector<Attention> sequences;
  for (size_t i = 0; i < keys.size(); ++i) {
    sequences.emplace_back(arguments, std::array{queries[i], keys[i], values[i]},
                           WindowBias(arguments, queries[i].size(1), keys[i].size(1)), generator);
  }
  return sequences;
}

at::Tensor Packed(const std::vector<at::Tensor>& sequences) {
  return at::cat(sequences, 1).transpose(0, 1).contiguous();
}

Results FlashForward(const Arguments& arguments) {
  const at::Tensor seed = DrawSeed(arguments);
  std::vector<at::Tensor> outputs;
  for (const Attention& sequence : FlashSequences(arguments, seed))
    outputs.push_back(sequence.Output());
  return {Packed(outputs), at::empty({0}), seed, at::empty({0}), at::empty({0})};
}

Results FlashBackward(const Arguments& arguments) {
  const std::vector<Attention> sequences = FlashSequences(arguments, arguments.tensor("rng_state"));
  const std::vector<at::Tensor> upstream = Sequences(
      arguments.tensor("grad_out"), arguments.tensor("cum_seq_q"), arguments["max_q"].toInt());
  std::array<std::vector<at::Tensor>, 3> parts;
  for (size_t i = 0; i < sequences.size(); ++i) {
    const std::array<at::Tensor, 4> gradients = sequences[i].Gradients(upstream[i]);
    for (size_t input = 0; input < 3; ++input) parts[input].push_back(gradients[input]);
  }
  return {Packed(parts[0]), Packed(parts[1]), Packed(parts[2])};
}

// The kernels on padded batches give [batch, rows, heads, head size] in memory.
at::Tensor ByRow(const at::Tensor& output) {
  return output.transpose(1, 2).contiguous().transpose(1, 2);
}

Results PaddedFlashForward(const Arguments& arguments) {
  const at::Tensor seed = DrawSeed(arguments), unused = at::empty({0});
  const Attention attention(arguments, Inputs(arguments), {}, GeneratorOf(seed));
  return {ByRow(attention.Output()), unused, unused, unused, 0, 0, seed, unused, unused};
}

Results PaddedFlashBackward(const Arguments& arguments) {
  const Attention attention(arguments, Inputs(arguments), {},
                            GeneratorOf(arguments.tensor("philox_seed")));
  const auto [dq, dk, dv, d_bias] = attention.Gradients(arguments.tensor("grad_out"));
  return {dq, dk, dv};
}

Attention Efficient(const Arguments& arguments, const at::Tensor& seed) {
  return {arguments, Inputs(arguments), arguments.tensor("attn_bias"), GeneratorOf(seed)};
}

Results EfficientForward(const Arguments& arguments) {
  const at::Tensor seed = DrawSeed(arguments);
  return {ByRow(Efficient(arguments, seed).Output()), at::empty({0}), seed, at::empty({0})};
}

Results EfficientBackward(const Arguments& arguments) {
  const auto [dq, dk, dv, d_bias] = Efficient(arguments, arguments.tensor("philox_seed"))
                                        .Gradients(arguments.tensor("grad_out_"));
  return {dq, dk, dv, arguments["grad_input_mask"].toBoolList()[3] ? d_bias : at::Tensor()};
}

Results Dropout(const Arguments& arguments) {
  const at::Tensor x = arguments.tensor("input");
  const double keep = 1 - arguments["p"].toDouble();
  const at::Tensor mask = at::empty_like(x, at::kBool).bernoulli_(keep, arguments.generator);
  return {x * mask * (keep > 0 ? 1 / keep : 0), mask};
}

// On a GPU these two can take float16 and give float32, and their backward passes the reverse.
template <auto kSoftmax>
Results Softmax(const Arguments& arguments) {
  const at::Tensor x = arguments.tensor("self");
  return {kSoftmax(arguments["half_to_float"].toBool() ? x.to(at::kFloat) : x,
                   arguments["dim"].toInt(), false)};
}

template <auto kBackward>
Results SoftmaxBackward(const Arguments& arguments) {
  const at::Tensor output = arguments.tensor("output");
  return {kBackward(arguments.tensor("grad_output"), output, arguments["dim"].toInt(),
                    output.scalar_type())
              .to(arguments["input_dtype"].toScalarType())};
}

const AddStandIns kStandIns = {
    {"aten::_flash_attention_forward", FlashForward},
    {"aten::_flash_attention_backward", FlashBackward},
    {"aten::_scaled_dot_product_flash_attention", PaddedFlashForward},
    {"aten::_scaled_dot_product_flash_attention_backward", PaddedFlashBackward},
    {"aten::_scaled_dot_product_efficient_attention", EfficientForward},
    {"aten::_scaled_dot_product_efficient_attention_backward", EfficientBackward},
    {"aten::native_dropout", Dropout},
    {"aten::_softmax", Softmax<at::_softmax>},
    {"aten::_log_softmax", Softmax<at::_log_softmax>},
    {"aten::_softmax_backward_data", SoftmaxBackward<at::_softmax_backward_data>},
    {"aten::_log_softmax_backward_data", SoftmaxBackward<at::_log_softmax_backward_data>}};

// What LibTorch chooses on an Ampere GPU, for heads that need no padding.
int64_t ChooseBackend(const at::Tensor& query, const at::Tensor& /*key*/,
                      const at::Tensor& /*value*/, const std::optional<at::Tensor>& mask,
                      double /*dropout*/, bool /*causal*/, std::optional<double> /*scale*/,
                      bool /*grouped*/) {
  at::SDPBackend backend = at::SDPBackend::efficient_attention;
  if (query.scalar_type() == at::kDouble || query.size(-1) * query.element_size() % 16 != 0) {
    backend = at::SDPBackend::math;
  } else if (c10::isReducedFloatingType(query.scalar_type()) && !mask &&
             query.size(-1) <= kMaxFlashHeadSize) {
    backend = at::SDPBackend::flash_attention;
  }
  return static_cast<int64_t>(backend);
}

TORCH_LIBRARY_IMPL(aten, CUDA, library) {
  library.impl("_fused_sdp_choice", ChooseBackend);
  at::native::_fused_sdp_choice_stub.set_cuda_dispatch_ptr(ChooseBackend);
}

}  // namespace
}  // namespace lockstep::simulated
