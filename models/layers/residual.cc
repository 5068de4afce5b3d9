#include "models/layers/residual.h"

#include <torch/types.h>

#include "models/ops/kept_paths.h"

namespace lockstep {

at::Tensor DrawPathFactors(const BranchPass& pass, const at::TensorOptions& options) {
  return at::empty({pass.sequences}, options)
      .bernoulli_(1 - pass.drop_path)
      .div_(1 - pass.drop_path);
}

at::Tensor Hidden::Sum() {
  if (pending_.values.defined()) AddPendingAndNorm({}, /*post_norm=*/false);
  return stream_.rows;
}

void Hidden::AddPendingAndNorm(const NormWeights& norm, bool post_norm) {
  stream_ = AddNorm(stream_.rows, std::exchange(pending_, {}), norm, post_norm, fuses_);
}

Hidden Residual::operator()(Hidden x, const BranchPass& pass, const Body& body,
                            const Dense& last) const {
  if (pass.drop_path > 0 && pass.dropout == 0 && pre_norm_ && !pass.wanted.defined() &&
      KeptPaths::Suits(x.stream_.rows))
    return Hidden(OnKeptPaths(x.Sum(), pass, body, last));
  if (pre_norm_) x.AddPendingAndNorm(norm_, /*post_norm=*/false);
  // A stream that no kernel has written is cast once too, so that checkpointing changes no
  // gradient.
  if (const at::ScalarType type = TypeOfProducts(last.weight.device());
      x.fuses_ || (last.weight.is_cpu() && type != at::kFloat))
    x.stream_.input = x.stream_.input.to(type);
  const at::Tensor features = body(x.stream_.input, pass.sequences);
  Hidden y(pass.wanted.defined() ? x.stream_.rows.index_select(0, pass.wanted) : x.stream_.rows,
           x.fuses_);
  y.pending_ = {.values = x.fuses_ ? last.WithoutBias(features) : last(features),
                .bias = x.fuses_ ? last.bias : at::Tensor(),
                .scale = scale_,
                .dropout = pass.dropout};
  if (pass.drop_path > 0)
    y.pending_.kept = DrawPathFactors(
        pass, (x.fuses_ || scale_.defined() ? last.weight : y.pending_.values).options());
  if (!pre_norm_) y.AddPendingAndNorm(norm_, /*post_norm=*/true);
  return y;
}

at::Tensor Residual::OnKeptPaths(const at::Tensor& rows, const BranchPass& pass, const Body& body,
                                 const Dense& last) const {
  const KeptPaths kept(DrawPathFactors(pass, rows.options()));
  const auto [all, some] = kept.Split(rows);
  const Stream stream = AddNorm(some, {}, norm_, /*post_norm=*/false);
  const at::Tensor branch = last(body(stream.input, kept.count()));
  return kept.Join(all, scale_.defined() ? branch * scale_ : branch.to(rows.scalar_type()));
}

}  // namespace lockstep
