#include "models/text/attention.h"

#include <gtest/gtest.h>
#include <torch/library.h>
#include <torch/torch.h>

#include "testing/tensors.h"
namespace lockstep {
namespace {

// Attention by its definition, for sequences that start at the given rows.
at::Tensor OneByOne(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                    const at::Tensor& query_bounds, const at::Tensor& key_bounds, bool causal) {
  std::vector<at::Tensor> parts;
  for (int64_t i = 0; i + 1 < key_bounds.size(0); ++i) {
    const auto part = [&](const at::Tensor& rows, const at::Tensor& bounds) {
      return rows.slice(0, bounds[i].item<int>(), bounds[i + 1].item<int>()).transpose(0, 1);
    };
    const at::Tensor scores =
        part(queries, query_bounds).bmm(part(keys, key_bounds).mT()) / std::sqrt(keys.size(2));
    if (causal) scores.add_(at::full_like(scores, -INFINITY).triu(1));
    parts.push_back(scores.softmax(2).bmm(part(values, key_bounds)).transpose(0, 1));
  }
  return at::cat(parts);
}

// Stands in for the CUDA kernel, and holds its caller to what that kernel demands.
void FlashOnTheCpu(const c10::OperatorHandle& /*op*/, torch::jit::Stack* stack) {
  const auto tensor = [&](int i) { return stack->at(i).toTensor(); };
  for (const int i : {3, 4}) {
    EXPECT_EQ(tensor(i).scalar_type(), at::kInt);
    EXPECT_EQ(tensor(i).diff().max().item<int64_t>(), stack->at(i + 2).toInt());
  }
  const at::Tensor result =
      OneByOne(tensor(0), tensor(1), tensor(2), tensor(3), tensor(4), stack->at(8).toBool());
  *stack = {result, at::empty({0}), at::empty({0}), at::empty({0}), at::empty({0})};
}

TEST(AttentionTest, EveryWayAttendsWithinEachSequence) {
  torch::Library library(torch::Library::IMPL, "aten", c10::DispatchKey::CPU, __FILE__, __LINE__);
  library.impl("_flash_attention_forward",
               torch::CppFunction::makeFromBoxedFunction<FlashOnTheCpu>());
  const std::vector<Token> tokens(37);
  const std::span all(tokens);
  PackedBatch batch({all.first(3), all, all.first(1)}, {}, c10::kCPU);
  const at::Tensor bounds = torch::tensor({0, 3, 40, 41});
  const at::Tensor keys = torch::randn({41, 2, 16});
  const at::Tensor values = torch::randn({41, 2, 16});
  for (const auto& [query_bounds, causal] :
       {std::pair(bounds, false), {bounds, true}, {torch::arange(4), false}}) {
    batch.causal = causal;
    const at::Tensor queries = torch::randn({query_bounds[-1].item<int>(), 2, 16});
    for (const auto attend : {Attend, AttendPadded, AttendByFlash}) {
      EXPECT_TRUE(Close(attend(queries, keys, values, batch, 0),
                        OneByOne(queries, keys, values, query_bounds, bounds, causal), 1e-5));
    }
  }
}

}  // namespace
}  // namespace lockstep
