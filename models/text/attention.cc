#include "models/text/attention.h"

#include <ATen/SDPBackend.h>
#include <torch/torch.h>

#include "models/layers/linear.h"
#include "models/text/cpu_attention.h"
namespace lockstep {
namespace {

bool OneQueryEach(const at::Tensor& queries, const at::Tensor& keys) {
  return queries.size(0) != keys.size(0);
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

}  // namespace

at::Tensor Attend(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                  const PackedBatch& batch, double dropout) {
  if (IsPlainCpuFloat(keys)) return AttendOnCpu(queries, keys, values, batch, dropout);
  return (CanUseFlash(keys, dropout) ? AttendByFlash : AttendPadded)(queries, keys, values, batch,
                                                                     dropout);
}

at::Tensor AttendPadded(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                        const PackedBatch& batch, double dropout) {
  const auto by_head = [&](const at::Tensor& cells) {  // [B, heads, L or 1, head width]
    return cells.unflatten(0, {batch.firsts.size(0), -1}).transpose(1, 2);
  };
  const auto on_grid = [&](const at::Tensor& tokens) {
    return by_head(tokens.index_select(0, batch.to_grid));
  };
  const bool one_each = OneQueryEach(queries, keys);
  // Padding follows the tokens, so a causal mask hides it too.
  const at::Tensor context =
      at::scaled_dot_product_attention(
          one_each ? by_head(queries) : on_grid(queries), on_grid(keys), on_grid(values),
          batch.causal ? std::nullopt : std::optional(batch.mask), dropout, batch.causal)
          .transpose(1, 2)
          .flatten(0, 1);
  return one_each ? context : context.index_select(0, batch.from_grid);
}

at::Tensor AttendByFlash(const at::Tensor& queries, const at::Tensor& keys,
                         const at::Tensor& values, const PackedBatch& batch, double dropout) {
  const bool one_each = OneQueryEach(queries, keys);
  const int64_t longest = batch.mask.size(-1);
  return std::get<0>(at::_flash_attention_forward(
      queries, keys, values,
      one_each ? at::arange(batch.bounds.size(0), batch.bounds.options()) : batch.bounds,
      batch.bounds, one_each ? 1 : longest, longest, dropout, batch.causal,
      /*return_debug_mask=*/false));
}

}  // namespace lockstep
