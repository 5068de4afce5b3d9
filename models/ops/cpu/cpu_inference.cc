#include "models/ops/cpu/cpu_inference.h"

#include <torch/types.h>

#include <algorithm>
#include <cmath>

#include "models/ops/cpu/inference_kernels.h"
#include "models/ops/cpu/parallel.h"

namespace lockstep {

bool SuitsCpuInference(const at::Tensor& x) {
  return !at::GradMode::is_enabled() && x.is_cpu() && x.numel() > 0 &&
         (x.scalar_type() == at::kFloat || x.scalar_type() == at::kBFloat16);
}

at::Tensor AttendForInference(const at::Tensor& queries, const at::Tensor& keys,
                              const at::Tensor& values, const at::Tensor& bounds) {
  const auto by_rows = [](const at::Tensor& x) { return x.stride(2) == 1 ? x : x.contiguous(); };
  const at::Tensor q = by_rows(queries), k = by_rows(keys), v = by_rows(values);
  at::Tensor out = q.new_empty(q.sizes());
  const int64_t heads = k.size(1), head_dim = k.size(2);
  const bool one_each = q.size(0) != k.size(0);
  const int32_t* const starts = bounds.const_data_ptr<int32_t>();

  ParallelFor((bounds.size(0) - 1) * heads, [&](int64_t i) {
    const int64_t sequence = i / heads, head = i % heads;
    const auto part = [&](const at::Tensor& x, bool has_one_row) {
      const int64_t first = has_one_row ? sequence : starts[sequence];
      const int64_t offset = (first * x.stride(0) + head * x.stride(1)) * x.element_size();
      return HeadRows{static_cast<char*>(x.data_ptr()) + offset,
                      has_one_row ? 1 : starts[sequence + 1] - first, x.stride(0)};
    };
    AttendHead({.queries = part(q, one_each),
                .keys = part(k, false),
                .values = part(v, false),
                .out = part(out, one_each),
                .head_dim = head_dim,
                .scale = static_cast<float>(1 / std::sqrt(head_dim)),
                .is_bf16 = k.scalar_type() == at::kBFloat16});
  });
  return out;
}

Stream AddNormForInference(const at::Tensor& residual, const at::Tensor& branch,
                           const NormWeights& norm, bool post_norm) {
  constexpr int64_t kRowsAtOnce = 64;
  const at::Tensor x = residual.contiguous(), added = branch.contiguous();
  const bool is_bf16 = added.scalar_type() == at::kBFloat16;
  Stream stream{at::empty_like(x)};
  stream.input = post_norm && !is_bf16 ? stream.rows : at::empty_like(added);

  const NormRows rows{.residual = x.const_data_ptr<float>(),
                      .branch = added.const_data_ptr(),
                      .weight = norm.weight.const_data_ptr<float>(),
                      .bias = norm.bias.defined() ? norm.bias.const_data_ptr<float>() : nullptr,
                      .stream = stream.rows.data_ptr<float>(),
                      .input = stream.input.data_ptr(),
                      .columns = x.size(1),
                      .epsilon = static_cast<float>(norm.epsilon),
                      .post_norm = post_norm,
                      .is_bf16 = is_bf16};
  ParallelFor((x.size(0) + kRowsAtOnce - 1) / kRowsAtOnce, [&](int64_t i) {
    AddNormRows(rows, i * kRowsAtOnce, std::min(x.size(0), (i + 1) * kRowsAtOnce));
  });
  return stream;
}

}  // namespace lockstep
