#include "trainers/optim/loss_scaler.h"

#include <torch/types.h>

namespace lockstep {
namespace {

constexpr double kInitialScale = 65536;
constexpr double kGrowth = 2;
constexpr double kBackoff = 0.5;
constexpr int64_t kGrowthInterval = 2000;

}  // namespace

LossScaler::LossScaler(c10::Device device)
    : scale_(at::full({}, kInitialScale, at::dtype(at::kFloat).device(device))),
      clean_steps_(at::zeros({}, at::dtype(at::kInt).device(device))) {}

at::Tensor LossScaler::Unscale(at::TensorList gradients) {
  at::Tensor overflowed = at::zeros_like(scale_);
  at::_amp_foreach_non_finite_check_and_unscale_(gradients, overflowed, scale_.reciprocal());
  at::_amp_update_scale_(scale_, clean_steps_, overflowed, kGrowth, kBackoff, kGrowthInterval);
  return overflowed;
}

Value LossScaler::State() const {
  return Value::Dict{{"scale", scale_.item<double>()},
                     {"growth_factor", kGrowth},
                     {"backoff_factor", kBackoff},
                     {"growth_interval", kGrowthInterval},
                     {"_growth_tracker", clean_steps_.item<int64_t>()}};
}

void LossScaler::Load(const Value& state) {
  scale_.fill_(state.At("scale").AsNumber());
  clean_steps_.fill_(state.At("_growth_tracker").AsInt());
}

}  // namespace lockstep
