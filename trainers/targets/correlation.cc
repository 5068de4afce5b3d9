#include "trainers/targets/correlation.h"

#include <torch/types.h>

#include <cmath>

namespace lockstep {
namespace {

// Returns twice each value's rank, where equal values share the mean of their ranks.
at::Tensor Ranks(const at::Tensor& values) {
  const at::Tensor sorted = std::get<0>(values.sort());
  const at::Tensor first = at::searchsorted(sorted, values);
  const at::Tensor end = at::searchsorted(sorted, values, /*out_int32=*/false, /*right=*/true);
  return (first + end).to(at::kDouble);
}

}  // namespace

double Pearson(const at::Tensor& x, const at::Tensor& y) {
  if (x.numel() == 0 || x.eq(x[0]).all().item<bool>() || y.eq(y[0]).all().item<bool>()) return NAN;
  const at::Tensor a = x - x.mean(), b = y - y.mean();
  return (a.dot(b) / (a.dot(a) * b.dot(b)).sqrt()).item<double>();
}

double Spearman(const at::Tensor& x, const at::Tensor& y) { return Pearson(Ranks(x), Ranks(y)); }

}  // namespace lockstep
