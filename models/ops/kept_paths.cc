#include "models/ops/kept_paths.h"

#include <torch/autograd.h>
#include <torch/types.h>

#include <algorithm>

#include "models/ops/cpu/operands.h"
#include "models/ops/cpu/parallel.h"

namespace lockstep {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// Take and Add are each other's backward pass.
struct Selection final : torch::CustomClassHolder {
  Selection(std::vector<int64_t> places, at::Tensor factors)
      : places(std::move(places)), factors(std::move(factors)) {}

  static const Selection& Of(AutogradContext* context) {
    return static_cast<Selection&>(*context->saved_data["selection"].toCapsule());
  }
  void Save(AutogradContext* context) const {
    context->saved_data["selection"] =
        c10::IValue::make_capsule(c10::make_intrusive<Selection>(*this));
  }

  float FactorOf(int64_t sequence) const {
    return factors.defined() ? factors.const_data_ptr<float>()[sequence] : 1;
  }

  at::Tensor Take(const at::Tensor& all) const {
    const int64_t sequences = std::ssize(places), size = all.numel() / sequences;
    at::Tensor some =
        all.new_empty({all.size(0) / sequences * (std::ranges::max(places) + 1), all.size(1)});
    const float* const from = all.const_data_ptr<float>();
    float* const to = some.data_ptr<float>();
    ParallelFor(sequences, [&](int64_t i) {
      if (places[i] < 0) return;
      std::transform(from + i * size, from + (i + 1) * size, to + places[i] * size,
                     [factor = FactorOf(i)](float x) { return factor * x; });
    });
    return some;
  }

  at::Tensor Add(const at::Tensor& all, const at::Tensor& some) const {
    const int64_t size = all.numel() / std::ssize(places);
    at::Tensor sum = at::empty_like(all);
    float* const to = sum.data_ptr<float>();
    ParallelFor(std::ssize(places), [&](int64_t i) {
      const float* const from = all.const_data_ptr<float>() + i * size;
      if (places[i] < 0) {
        std::copy_n(from, size, to + i * size);
      } else {
        std::transform(from, from + size, some.const_data_ptr<float>() + places[i] * size,
                       to + i * size,
                       [factor = FactorOf(i)](float x, float y) { return x + factor * y; });
      }
    });
    return sum;
  }

  std::vector<int64_t> places;
  at::Tensor factors;  // If it is undefined, they are 1.
};

struct SplitFunction : torch::autograd::Function<SplitFunction> {
  static variable_list forward(AutogradContext* context, const at::Tensor& rows,
                               const Selection& selection) {
    selection.Save(context);
    return {rows, selection.Take(rows)};
  }
  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    return {Selection::Of(context).Add(gradients[0].contiguous(), gradients[1].contiguous()), {}};
  }
};

struct JoinFunction : torch::autograd::Function<JoinFunction> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& rows,
                            const at::Tensor& branch, const Selection& selection) {
    selection.Save(context);
    return selection.Add(rows, branch);
  }
  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    return {gradients[0], Selection::Of(context).Take(gradients[0].contiguous()), {}};
  }
};

}  // namespace

bool KeptPaths::Suits(const at::Tensor& rows) { return IsCpuFloat(rows); }

KeptPaths::KeptPaths(const at::Tensor& factors) : factors_(factors) {
  for (const float factor : std::span(factors.const_data_ptr<float>(), factors.numel()))
    places_.push_back(factor != 0 ? count_++ : -1);
  if (count_ == 0) places_[0] = count_++;
}

std::pair<at::Tensor, at::Tensor> KeptPaths::Split(const at::Tensor& rows) const {
  if (count_ == std::ssize(places_)) return {rows, rows};
  const variable_list both = SplitFunction::apply(rows.contiguous(), Selection(places_, {}));
  return {both[0], both[1]};
}

at::Tensor KeptPaths::Join(const at::Tensor& rows, const at::Tensor& branch) const {
  return JoinFunction::apply(rows.contiguous(), branch.contiguous(), Selection(places_, factors_));
}

}  // namespace lockstep
