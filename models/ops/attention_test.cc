#include "models/ops/attention.h"

#include <gtest/gtest.h>
#include <torch/autograd.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "testing/support/tensors.h"

namespace lockstep {
namespace {

// Attention by its definition, for sequences that start at the given rows.
at::Tensor OneByOne(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                    const at::Tensor& query_bounds, const at::Tensor& key_bounds, bool causal,
                    const AttendOptions& options = {}) {
  std::vector<at::Tensor> parts;
  for (int64_t i = 0; i + 1 < key_bounds.size(0); ++i) {
    const auto part = [&](const at::Tensor& rows, const at::Tensor& bounds) {
      return rows.slice(0, bounds[i].item<int>(), bounds[i + 1].item<int>()).transpose(0, 1);
    };
    const at::Tensor q = part(queries, query_bounds), k = part(keys, key_bounds);
    const at::Tensor distances = at::arange(q.size(1)).unsqueeze(1) - at::arange(k.size(1));
    const auto at_distances = [&](const at::Tensor& table) {
      return table.index({distances + table.size(0) / 2});
    };
    at::Tensor scores = q.bmm(k.mT());
    int terms = 1;
    if (options.relative_keys.defined()) {
      scores = scores + at::einsum("hid,ijhd->hij", {q, at_distances(options.relative_keys)}) +
               at::einsum("hjd,ijhd->hij", {k, at_distances(options.relative_queries)});
      terms = 3;
    }
    scores = scores / std::sqrt(terms * keys.size(2));
    if (options.window > 0) scores.masked_fill_(distances.abs() > options.window, -INFINITY);
    if (causal) scores.add_(at::full_like(scores, -INFINITY).triu(1));
    parts.push_back(scores.softmax(2).bmm(part(values, key_bounds)).transpose(0, 1));
  }
  return at::cat(parts);
}

// Returns the inputs' gradients and the result, in float32 on the CPU. The last tensor is the
// result's gradient.
std::vector<at::Tensor> WithGradients(
    const std::vector<at::Tensor>& tensors, const at::TensorOptions& options,
    const std::function<at::Tensor(const std::vector<at::Tensor>&)>& attend) {
  std::vector<at::Tensor> inputs;
  for (size_t i = 0; i + 1 < tensors.size(); ++i)
    inputs.push_back(tensors[i].to(options).detach().requires_grad_());
  const at::Tensor output = attend(inputs);
  std::vector<at::Tensor> results =
      torch::autograd::grad({output}, inputs, {tensors.back().to(options)});
  results.push_back(output);
  for (at::Tensor& result : results) result = result.to(at::kCPU, at::kFloat);
  return results;
}

// The GPU is a simulated one.
TEST(AttentionTest, EveryWayAttendsWithinEachSequence) {
  const at::Tensor bounds = torch::tensor({0, 3, 40, 41});
  const auto random = [](int64_t rows) {
    return torch::randn({rows, 2, 16}, at::kHalf).to(at::kFloat);
  };
  const at::TensorOptions gpu = at::device(at::kCUDA);
  const std::vector<std::pair<decltype(&Attend), at::TensorOptions>> ways = {
      {Attend, at::kCPU},
      {AttendPadded, at::kCPU},
      {Attend, gpu},
      {AttendByFlash, gpu.dtype(at::kHalf)}};
  for (const auto& [query_bounds, causal] :
       {std::pair(bounds, false), {bounds, true}, {torch::arange(4), false}}) {
    const auto queries = query_bounds[-1].item<int64_t>();
    const std::vector<at::Tensor> tensors = {random(queries), random(41), random(41),
                                             random(queries)};
    const auto expected = WithGradients(tensors, at::kCPU, [&](const auto& x) {
      return OneByOne(x[0], x[1], x[2], query_bounds, bounds, causal);
    });
    for (const auto& [attend, options] : ways) {
      PackedLayout batch({3, 37, 1}, options.device());
      batch.causal = causal;
      const auto actual = WithGradients(
          tensors, options, [&](const auto& x) { return attend(x[0], x[1], x[2], batch, {}); });
      const double bound =
          attend == AttendByFlash ? 0x1p-10 : 1e-5;  // The first is fp16's epsilon.
      for (size_t i = 0; i < 4; ++i) EXPECT_TRUE(Close(actual[i], expected[i], bound)) << i;
    }
  }
}

// Holds each way that takes these options to the definition. The tables are inputs 3 and 4.
void ExpectAgreement(const std::vector<int64_t>& lengths, int64_t window, bool relative,
                     bool causal = false) {
  const at::Tensor bounds = PackedLayout(lengths, c10::kCPU).bounds;
  const auto random = [](int64_t rows) {
    return torch::randn({rows, 2, 8}, at::kHalf).to(at::kFloat);
  };
  const auto tokens = bounds[-1].item<int64_t>(), distances = 2 * std::ranges::max(lengths) - 1;
  std::vector<at::Tensor> tensors = {random(tokens), random(tokens), random(tokens),
                                     random(tokens)};
  if (relative) tensors.insert(tensors.begin() + 3, {random(distances), random(distances)});
  const auto options_of = [&](const std::vector<at::Tensor>& x) {
    return relative ? AttendOptions{0, 0, x[3], x[4]} : AttendOptions{.window = window};
  };
  const auto expected = WithGradients(tensors, at::kCPU, [&](const auto& x) {
    return OneByOne(x[0], x[1], x[2], bounds, bounds, causal, options_of(x));
  });
  const at::TensorOptions gpu = at::device(at::kCUDA);
  for (const at::TensorOptions& options :
       {at::device(at::kCPU), at::dtype(at::kDouble), gpu, gpu.dtype(at::kHalf)}) {
    PackedLayout batch(lengths, options.device());
    batch.causal = causal;
    const auto actual = WithGradients(tensors, options, [&](const auto& x) {
      return Attend(x[0], x[1], x[2], batch, options_of(x));
    });
    // In fp16 the relative terms are rounded three times more.
    const double bound = options.dtype() != at::kHalf ? 1e-5 : relative ? 0x1p-8 : 0x1p-10;
    for (size_t i = 0; i < actual.size(); ++i)
      EXPECT_TRUE(Close(actual[i], expected[i], bound)) << options << i;
  }
}

TEST(AttentionTest, AWindowHidesFartherTokens) {
  ExpectAgreement({3, 150, 1, 6, 7}, 5, false);
  ExpectAgreement({6, 2}, 5, false);
  ExpectAgreement({8, 2}, 4, false);
}

TEST(AttentionTest, LongSequencesAreComputedInTiles) {
  ExpectAgreement({530, 2}, 0, false);
  ExpectAgreement({530, 2}, 0, false, /*causal=*/true);
  ExpectAgreement({2, 530}, 70, false);
}

TEST(AttentionTest, AddsRelativeTerms) { ExpectAgreement({3, 37, 1}, 0, true); }

TEST(AttentionTest, TheGridIsPaddedWithZeros) {
  const PackedLayout batch({1, 2}, c10::kCPU);
  const at::Tensor tokens = torch::tensor({1.0, 2.0, 3.0}).view({3, 1});
  EXPECT_TRUE(batch.ToGrid(tokens).flatten().equal(torch::tensor({1.0, 0.0, 2.0, 3.0})));
  EXPECT_TRUE(batch.FromGrid(batch.ToGrid(tokens)).equal(tokens));
}

TEST(AttendTest, OnTheCpu16BitsRunTheFloat32Kernel) {
  const PackedLayout batch({2, 5}, c10::kCPU);
  const auto attend = [&](const at::Tensor& x) {
    torch::manual_seed(0);
    return Attend(x, x, x, batch, {.dropout = 0.5});
  };
  const at::Tensor x = at::randn({7, 2, 4}, at::kBFloat16);
  EXPECT_TRUE(attend(x).equal(attend(x.to(at::kFloat)).to(at::kBFloat16)));
}

}  // namespace
}  // namespace lockstep
