#include "models/layers/attention.h"

#include <ATen/SDPBackend.h>
#include <torch/autograd.h>
#include <torch/types.h>

#include "distributed/gpus/upload.h"
#include "models/kernels/cpu/plain_float.h"
#include "models/layers/cpu_attention.h"
namespace lockstep {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

bool OneQueryEach(const at::Tensor& queries, const at::Tensor& keys) {
  return queries.size(0) != keys.size(0);
}

// Selects the rows `there`. index_select's backward would sum the gradients of repeated rows, by
// atomics or by sorting. This backward only gathers the rows `back`, and zeroes those that are not
// `real`, if that mask is given. The gradients of all other rows must be zero.
struct Regather : torch::autograd::Function<Regather> {
  struct Rows {
    at::Tensor there, back, real;
  };

  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const Rows& rows) {
    context->save_for_backward({rows.back, rows.real});
    return x.index_select(0, rows.there);
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor dx = gradients[0].index_select(0, saved[0]);
    return {saved[1].defined() ? dx.mul_(saved[1]) : dx, {}};
  }
};

}  // namespace

PackedLayout::PackedLayout(const std::vector<int64_t>& lengths, c10::Device device) {
  const int64_t longest = lengths.empty() ? 0 : std::ranges::max(lengths);
  std::vector<int64_t> starts = {0}, token_of_cell, cell_of_token;
  for (const int64_t length : lengths) {
    for (int64_t i = 0; i < longest; ++i) {
      if (i < length) cell_of_token.push_back(std::ssize(token_of_cell));
      token_of_cell.push_back(starts.back() + (i < length ? i : 0));
    }
    starts.push_back(starts.back() + length);
  }
  const at::Tensor all_bounds = Upload(starts, device);
  firsts = all_bounds.slice(0, 0, -1);
  lasts = all_bounds.slice(0, 1) - 1;
  bounds = all_bounds.to(at::kInt);
  to_grid = Upload(token_of_cell, device);
  from_grid = Upload(cell_of_token, device);
  mask = at::arange(longest, firsts.options()).lt(Upload(lengths, device).view({-1, 1, 1, 1}));
}

PackedLayout PackedLayout::Uniform(int64_t count, int64_t length, c10::Device device) {
  PackedLayout layout(std::vector(count, length), device);
  layout.uniform = true;
  return layout;
}

// LibTorch knows what the GPU and the build can do. It prefers cuDNN on some GPUs that can do both.
bool CanUseFlash(const at::Tensor& keys, double dropout) {
  if (!keys.is_cuda() || keys.size(2) % 8 != 0 || !at::globalContext().userEnabledFlashSDP())
    return false;
  const at::Tensor like = keys.unsqueeze(0).transpose(1, 2);
  const auto choice =
      static_cast<at::SDPBackend>(at::_fused_sdp_choice(like, like, like, {}, dropout));
  return choice == at::SDPBackend::flash_attention || choice == at::SDPBackend::cudnn_attention;
}

at::Tensor Attend(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                  const PackedLayout& batch, double dropout) {
  if (IsPlainCpuFloat(keys))
    return AttendOnCpu(queries, keys, values, batch.bounds, batch.causal, dropout);
  return (CanUseFlash(keys, dropout) ? AttendByFlash : AttendPadded)(queries, keys, values, batch,
                                                                     dropout);
}

at::Tensor AttendPadded(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                        const PackedLayout& batch, double dropout) {
  const auto by_head = [&](const at::Tensor& cells) {  // [B, heads, L or 1, head_dim]
    return cells.unflatten(0, {batch.firsts.size(0), -1}).transpose(1, 2);
  };
  const auto on_grid = [&](const at::Tensor& tokens) {
    return by_head(batch.uniform
                       ? tokens
                       : Regather::apply(tokens, Regather::Rows{batch.to_grid, batch.from_grid}));
  };
  const bool one_each = OneQueryEach(queries, keys);
  // Padding follows the tokens, so a causal mask hides it too.
  at::Tensor context =
      at::scaled_dot_product_attention(
          one_each ? by_head(queries) : on_grid(queries), on_grid(keys), on_grid(values),
          batch.causal || batch.uniform ? std::nullopt : std::optional(batch.mask), dropout,
          batch.causal)
          .transpose(1, 2)
          .flatten(0, 1);
  if (one_each || batch.uniform) return context;
  return Regather::apply(
      context, Regather::Rows{batch.from_grid, batch.to_grid, batch.mask.view({-1, 1, 1})});
}

at::Tensor AttendByFlash(const at::Tensor& queries, const at::Tensor& keys,
                         const at::Tensor& values, const PackedLayout& batch, double dropout) {
  const bool one_each = OneQueryEach(queries, keys);
  const int64_t longest = batch.mask.size(-1);
  return std::get<0>(at::_flash_attention_forward(
      queries, keys, values,
      one_each ? at::arange(batch.bounds.size(0), batch.bounds.options()) : batch.bounds,
      batch.bounds, one_each ? 1 : longest, longest, dropout, batch.causal,
      /*return_debug_mask=*/false));
}

}  // namespace lockstep
