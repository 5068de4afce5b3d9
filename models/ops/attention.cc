#include "models/ops/attention.h"

#include <ATen/SDPBackend.h>
#include <c10/util/ScopeExit.h>
#include <torch/autograd.h>
#include <torch/types.h>

#include <cmath>

#include "distributed/gpus/upload.h"
#include "models/ops/cpu/cpu_attention.h"
#include "models/ops/cpu/operands.h"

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

// Maps [..., L, 2L - 1] to [..., L, L], whose element (i, j) is the input's (i, L - 1 - i + j).
at::Tensor Skew(const at::Tensor& x) {
  const int64_t length = x.size(-2);
  if (length == 1) return x;
  return x.flatten(-2)
      .narrow(-1, length - 1, length * (2 * length - 2))
      .unflatten(-1, {length, -1})
      .narrow(-1, 0, length);
}

// Returns the relative terms of the scores, [B, heads, L, L]. The tables are scaled before the
// products, which could otherwise overflow in float16.
at::Tensor RelativeBias(const at::Tensor& q, const at::Tensor& k, const AttendOptions& options) {
  const auto term = [&](const at::Tensor& content, const at::Tensor& table) {
    return Skew(content.matmul((table * options.scale(k.size(3))).permute({1, 2, 0})));
  };
  at::Tensor bias;
  const auto add = [&](const at::Tensor& more) { bias = bias.defined() ? bias + more : more; };
  if (options.relative_keys.defined()) add(term(q, options.relative_keys.flip(0)));
  if (options.relative_queries.defined()) add(term(k, options.relative_queries).mT());
  if (options.distance_bias.defined()) {
    const at::Tensor by_head = options.distance_bias.to(q.dtype()).flip(0).t().unsqueeze(1);
    add(Skew(by_head.expand({-1, q.size(2), -1}).contiguous()).expand({q.size(0), -1, -1, -1}));
  }
  return bias;
}

// Cuts the queries into blocks of the window's size, each of which sees three blocks of keys, so
// that no tensor is quadratic in the length. All but the mask are [B, heads, L, head_dim].
at::Tensor AttendInWindows(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v,
                           const at::Tensor& mask, const AttendOptions& options) {
  const int64_t window = options.window, length = q.size(2),
                spare = (window - length % window) % window;
  const auto blocks = [&](const at::Tensor& x, int64_t margin) {
    return at::constant_pad_nd(x, {0, 0, margin, spare + margin})
        .unfold(2, window + 2 * margin, window)  // [B, heads, blocks, head_dim, rows]
        .permute({0, 2, 1, 4, 3})
        .contiguous()
        .flatten(0, 1);
  };
  const at::Tensor places = at::arange(3 * window, mask.options().dtype(at::kLong));
  const at::Tensor distances = (places - places.narrow(0, window, window).unsqueeze(1)).abs();
  // Padding attends to itself, since a row with no key would give NaN.
  const at::Tensor allowed =
      (blocks(mask.mT(), window).mT() & distances.le(window)) | distances.eq(0);
  return at::scaled_dot_product_attention(blocks(q, 0), blocks(k, window), blocks(v, window),
                                          allowed, options.dropout)
      .unflatten(0, {q.size(0), -1})
      .transpose(1, 2)
      .flatten(2, 3)
      .narrow(2, 0, length);
}

}  // namespace

PackedLayout::PackedLayout(const std::vector<int64_t>& lengths, c10::Device device,
                           int64_t columns) {
  const int64_t longest = std::max(columns, lengths.empty() ? 0 : std::ranges::max(lengths));
  std::vector<int64_t> starts = {0}, token_of_cell, cell_of_token;
  for (const int64_t length : lengths) {
    for (int64_t i = 0; i < longest; ++i) {
      if (i < length) cell_of_token.push_back(std::ssize(token_of_cell));
      token_of_cell.push_back(starts.back() + (i < length ? i : 0));
    }
    starts.push_back(starts.back() + length);
  }
  const std::vector<at::Tensor> lists =
      UploadTogether({starts, token_of_cell, cell_of_token, lengths}, device);
  firsts = lists[0].slice(0, 0, -1);
  lasts = lists[0].slice(0, 1) - 1;
  bounds = lists[0].to(at::kInt);
  to_grid = lists[1];
  from_grid = lists[2];
  mask = at::arange(longest, firsts.options()).lt(lists[3].view({-1, 1, 1, 1}));
}

PackedLayout PackedLayout::Uniform(int64_t count, int64_t length, c10::Device device) {
  PackedLayout layout(std::vector(count, length), device);
  layout.uniform = true;
  return layout;
}

at::Tensor PackedLayout::ToGrid(const at::Tensor& tokens) const {
  return Regather::apply(tokens, Regather::Rows{to_grid, from_grid})
             .unflatten(0, {firsts.size(0), -1}) *
         mask.flatten(1).unsqueeze(2);
}

at::Tensor PackedLayout::FromGrid(const at::Tensor& grid) const {
  return Regather::apply(grid.flatten(0, 1),
                         Regather::Rows{from_grid, to_grid, mask.view({-1, 1})});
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
                  const PackedLayout& batch, const AttendOptions& options) {
  if (keys.is_cpu() && keys.scalar_type() != at::kDouble && keys.numel() > 0) {
    const at::ScalarType type = IsCpuActivations(keys) ? keys.scalar_type() : at::kFloat;
    const auto wide = [](const at::Tensor& x) { return x.defined() ? x.to(at::kFloat) : x; };
    return AttendOnCpu(queries.to(type), keys.to(type), values.to(type), batch.bounds, batch.causal,
                       {options.dropout, options.window, wide(options.relative_keys),
                        wide(options.relative_queries), wide(options.distance_bias)})
        .to(keys.dtype());
  }
  // A uniform batch has no padding to spare, and LibTorch then picks the GPU's fastest back end.
  const bool flash = !options.is_relative() && !batch.uniform && CanUseFlash(keys, options.dropout);
  return (flash ? AttendByFlash : AttendPadded)(queries, keys, values, batch, options);
}

at::Tensor AttendPadded(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                        const PackedLayout& batch, const AttendOptions& options) {
  // From compute capability 9.0 on, LibTorch prefers cuDNN, which builds a plan for each new shape.
  // cuDNN also declines a bias that needs a gradient, so a recomputed layer would change its back
  // end, and draw another dropout mask than its first pass did. The setting is the process's, but
  // only one thread runs a model on a GPU.
  at::Context& libtorch = at::globalContext();
  const bool allows_cudnn = libtorch.userEnabledCuDNNSDP();
  const auto restore = c10::make_scope_exit([&] { libtorch.setSDPUseCuDNN(allows_cudnn); });
  libtorch.setSDPUseCuDNN(allows_cudnn && batch.uniform && options.dropout == 0);

  const auto by_head = [&](const at::Tensor& cells) {  // [B, heads, L or 1, head_dim]
    return cells.unflatten(0, {batch.firsts.size(0), -1}).transpose(1, 2);
  };
  const auto on_grid = [&](const at::Tensor& tokens) {
    return by_head(batch.uniform
                       ? tokens
                       : Regather::apply(tokens, Regather::Rows{batch.to_grid, batch.from_grid}));
  };
  const bool one_each = OneQueryEach(queries, keys);
  const at::Tensor q = one_each ? by_head(queries) : on_grid(queries);
  const at::Tensor k = on_grid(keys), v = on_grid(values);
  at::Tensor context;
  if (options.window > 0 && options.window + 1 < k.size(2)) {
    context = AttendInWindows(q, k, v, batch.mask, options);
  } else if (options.is_relative()) {
    context = at::scaled_dot_product_attention(
        q, k, v, RelativeBias(q, k, options).masked_fill(~batch.mask, -INFINITY).contiguous(),
        options.dropout,
        /*is_causal=*/false, options.scale(k.size(3)));
  } else {  // Padding follows the tokens, so a causal mask hides it too.
    context = at::scaled_dot_product_attention(
        q, k, v, batch.causal || batch.uniform ? std::nullopt : std::optional(batch.mask),
        options.dropout, batch.causal);
  }
  context = context.transpose(1, 2).flatten(0, 1);
  if (one_each || batch.uniform) return context;
  return Regather::apply(
      context, Regather::Rows{batch.from_grid, batch.to_grid, batch.mask.view({-1, 1, 1})});
}

at::Tensor AttendByFlash(const at::Tensor& queries, const at::Tensor& keys,
                         const at::Tensor& values, const PackedLayout& batch,
                         const AttendOptions& options) {
  const bool one_each = OneQueryEach(queries, keys);
  const int64_t longest = batch.mask.size(-1);
  const auto window = options.window > 0 ? std::optional(options.window) : std::nullopt;
  return std::get<0>(at::_flash_attention_forward(
      queries, keys, values,
      one_each ? at::arange(batch.bounds.size(0), batch.bounds.options()) : batch.bounds,
      batch.bounds, one_each ? 1 : longest, longest, options.dropout, batch.causal,
      /*return_debug_mask=*/false, /*scale=*/std::nullopt, window, window));
}

at::Tensor AttendFromOneToken(const at::Tensor& asking, const at::Tensor& all,
                              const at::Tensor& qkv_weight, const at::Tensor& qkv_bias,
                              int64_t heads) {
  const std::vector<at::Tensor> weights = qkv_weight.view({3, heads, -1, all.size(1)}).unbind();
  const at::Tensor biases = qkv_bias.defined() ? qkv_bias.view({3, heads, 1, -1}) : at::Tensor();
  const auto project = [&](const at::Tensor& x, int part) {  // The result is [heads, B, head_dim].
    const at::Tensor y = x.matmul(weights[part].mT());
    return biases.defined() ? y + biases[part] : y;
  };
  const at::Tensor tokens = all.unflatten(0, {asking.size(0), -1});  // [B, L, C]
  const at::Tensor queries =
      project(asking.expand({heads, -1, -1}), 0) / std::sqrt(weights[0].size(1));
  const at::Tensor scores =
      queries.bmm(weights[1]).transpose(0, 1).bmm(tokens.mT());  // [B, heads, L]
  return project(scores.softmax(2).bmm(tokens).transpose(0, 1), 2).transpose(0, 1).flatten(1);
}

bool SuitsOneToken(const at::Tensor& all) { return IsPlainCpuFloat(all); }

}  // namespace lockstep
