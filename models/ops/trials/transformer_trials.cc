#include "models/ops/trials/transformer_trials.h"

#include <torch/autograd.h>
#include <torch/types.h>

#include "models/ops/activation.h"
#include "models/ops/add_norm.h"
#include "models/ops/cuda/optimizers.h"
#include "models/ops/cuda/transformer.h"
#include "models/ops/plain/dino_loss.h"

namespace lockstep {
namespace {

using Tensors = std::vector<at::Tensor>;

class Draws {
 public:
  explicit Draws(const at::TensorOptions& options)
      : options_(options), generator_(OwnGenerator(options.device())) {}

  at::Tensor Narrow(at::IntArrayRef shape, double mean = 0, double deviation = 1) const {
    return at::empty(shape, options_).normal_(mean, deviation, generator_);
  }
  at::Tensor Wide(at::IntArrayRef shape, double mean = 0, double deviation = 1) const {
    return at::empty(shape, options_.dtype(at::kFloat)).normal_(mean, deviation, generator_);
  }
  at::Tensor Gradient(at::IntArrayRef shape, bool wanted) const {
    return wanted ? Narrow(shape, 1) : at::Tensor();
  }
  at::Tensor Scalar(double value) const { return at::full({}, value, options_.dtype(at::kFloat)); }

 private:
  at::TensorOptions options_;
  at::Generator generator_;
};

at::Tensor Only(bool wanted, const at::Tensor& tensor) { return wanted ? tensor : at::Tensor(); }

Tensors AllExactly(Tensors tensors) {
  std::ranges::transform(tensors, tensors.begin(), Exactly);
  return tensors;
}

// A differentiable function in both implementations.
struct Trial {
  using Function = std::function<Tensors(const Tensors&)>;

  // Returns the outputs, and the gradients of the leaves that are defined.
  Tensors Run(const Function& function, const Tensors& inputs) const {
    const at::AutoGradMode with_gradients(upstream[0].defined());
    if (!upstream[0].defined()) return function(inputs);
    Tensors wanted = inputs;
    std::erase_if(wanted, std::not_fn(&at::Tensor::defined));
    for (const at::Tensor& leaf : wanted) leaf.requires_grad_();
    Tensors results = function(inputs), seeds;
    for (size_t i = 0; i < upstream.size(); ++i)
      seeds.push_back(upstream[i].to(results[i].dtype()));
    const Tensors gradients = torch::autograd::grad(
        {results.begin(), results.begin() + std::ssize(seeds)}, wanted, seeds);
    results.insert(results.end(), gradients.begin(), gradients.end());
    return results;
  }

  Errors Check() const { return Compare(Run(own, leaves), Run(aten, AllExactly(leaves))); }
  Timing Time() const {
    const c10::Device device = leaves[0].device();
    return {Seconds(device, [&] { Run(own, leaves); }),
            Seconds(device, [&] { Run(aten, leaves); })};
  }

  Tensors leaves;
  Tensors upstream;  // The gradients of the first outputs, which are undefined if there is no
                     // backward pass.
  Function own, aten;
};

// Returns where the kernel's dropout keeps a value. The same key gives the same mask, which a
// branch of ones shows.
at::Tensor DropoutMaskOf(const AddNormCall& call, const at::TensorOptions& options) {
  const at::Tensor ones = at::ones({call.sequences * call.length, call.columns}, options);
  return gpu::AddNorm(at::zeros_like(ones, at::kFloat), {.values = ones, .dropout = call.dropout},
                      {}, call.post_norm, ones.scalar_type(), OwnGenerator(options.device()))
      .rows.gt(0);
}

// The trial takes its mask from the kernel under test, so the mask's rate needs a check of its own.
bool DropsItsShare(const AddNormCall& call, const at::TensorOptions& options) {
  const at::Tensor dropped = DropoutMaskOf(call, options).logical_not();
  const double deviation = std::sqrt(call.dropout * (1 - call.dropout) / dropped.numel());
  const double resolution = 0x1p-16;  // The kernel draws 16 bits for each value.
  const at::Tensor error = dropped.sum(at::kDouble) / dropped.numel() - call.dropout;
  return error.abs().le(6 * deviation + resolution).item<bool>();
}

Trial TrialOf(const AddNormCall& call, const at::TensorOptions& options) {
  const Draws draws(options);
  const std::vector<int64_t> shape = {call.sequences * call.length, call.columns};
  const auto vector = [&](bool wanted) { return Only(wanted, draws.Wide({call.columns}, 1, 0.3)); };
  const at::Tensor kept =
      Only(call.drop_path, draws.Wide({call.sequences}, 1).gt(0).to(at::kFloat) * 1.25);
  const auto add = [=](const at::Tensor& residual, const Branch& branch, const NormWeights& norm) {
    return gpu::AddNorm(residual, branch, norm, call.post_norm, options.dtype().toScalarType(),
                        OwnGenerator(options.device()));
  };
  const at::Tensor mask = DropoutMaskOf(call, options);
  const auto outputs = [=](const Stream& stream) { return Tensors{stream.rows, stream.input}; };
  return {{draws.Wide(shape, 2), Only(call.branch, draws.Narrow(shape)),
           vector(call.branch && call.biases), vector(call.branch && call.scale), vector(call.norm),
           vector(call.norm && call.biases)},
          {draws.Gradient(shape, call.backward), draws.Gradient(shape, call.backward)},
          [=](const Tensors& x) {
            return outputs(add(x[0], {x[1], x[2], x[3], kept, call.dropout}, {x[4], x[5], 1e-5}));
          },
          [=](const Tensors& x) {
            Branch branch{x[1], x[2], x[3], kept};
            if (call.dropout > 0) {
              const at::Tensor biased = x[2].defined() ? x[1] + x[2] : x[1];
              branch = {biased * mask / (1 - call.dropout), {}, x[3], kept};
            }
            return outputs(AddNorm(x[0], branch, {x[4], x[5], 1e-5}, call.post_norm));
          }};
}

Trial TrialOf(const ActivateCall& call, const at::TensorOptions& options) {
  const Draws draws(options);
  const int64_t width = (call.gated ? 2 : 1) * call.columns;
  return {
      {draws.Narrow({call.rows, width}, 0.5, 2), Only(call.bias, draws.Wide({width}))},
      {draws.Gradient({call.rows, call.columns}, call.backward)},
      [=](const Tensors& x) {
        return Tensors{gpu::Activate(call.activation, x[0], x[1], call.gated)};
      },
      [=](const Tensors& x) { return Tensors{Activate(call.activation, x[0], x[1], call.gated)}; }};
}

Trial TrialOf(const DinoCall& call, const at::TensorOptions& options) {
  const Draws draws(options);
  const at::Tensor teacher = draws.Narrow({call.images, 2, call.classes}, 0, 0.1);
  const at::Tensor center = draws.Wide({1, call.classes}, 0, 0.02),
                   temperature = draws.Scalar(0.04);
  const auto outputs = [](const DinoSums& sums) { return Tensors{sums.loss, sums.entropy}; };
  return {{draws.Narrow({call.images, call.views, call.classes}, 0, 0.1)},
          {draws.Scalar(3)},
          [=](const Tensors& x) {
            return outputs(gpu::DinoCrossEntropy(x[0], teacher, center, temperature));
          },
          [=](const Tensors& x) {
            return outputs(DinoCrossEntropy(x[0], teacher.to(x[0].dtype()), center, temperature));
          }};
}

// The rate, the decay and epsilon are so large that a slip in any of them shows beside rounding.
gpu::AdamWUpdate UpdateOf(const AdamWCall& call, const at::TensorOptions& options) {
  const Draws draws(options);
  gpu::AdamWUpdate update{.divisors = call.clips_each
                                          ? draws.Wide({std::ssize(call.sizes)}).abs() + 1
                                          : draws.Scalar(2),
                          .lr = draws.Scalar(0.3),
                          .decay_scale = draws.Scalar(0.5),
                          .blocked = draws.Scalar(call.blocked ? 1 : 0),
                          .steps = draws.Scalar(call.steps).to(at::kDouble),
                          .momentum = draws.Scalar(0.75),
                          .form = call.form,
                          .weight_decay = 0.25,
                          .epsilon = 0.125};
  for (const int64_t size : call.sizes) {
    update.parameters.push_back(draws.Wide({size}, 4, 0.5));
    update.gradients.push_back(draws.Wide({size + 1}, 4).slice(0, 1));
    update.first_moments.push_back(draws.Wide({size}, 0.5, 0.1));
    update.second_moments.push_back(draws.Wide({size}).square() + 0.01);
    update.averages.push_back(draws.Wide({size}, 4, 0.5));
    update.copies.push_back(
        update.parameters.back().to(options, /*non_blocking=*/false, /*copy=*/true));
    update.average_copies.push_back(draws.Narrow({size}));
  }
  return update;
}

// Returns the parameter, the two moments and the average of tensor `i` after the update.
Tensors ExactAdamW(const gpu::AdamWUpdate& update, const AdamWCall& call, size_t i) {
  at::Tensor p = Exactly(update.parameters[i]), m = Exactly(update.first_moments[i]),
             v = Exactly(update.second_moments[i]);
  if (!call.blocked) {
    const at::Tensor lr = Exactly(update.lr),
                     decay = update.weight_decay * Exactly(update.decay_scale);
    at::Tensor g = Exactly(update.gradients[i]) /
                   (call.clips_each ? update.divisors[static_cast<int64_t>(i)] : update.divisors);
    if (call.form == AdamWForm::kAdam) g = g + decay * p;
    if (call.form == AdamWForm::kTorch) p = p * (1 - lr * decay);
    m = kAdamBeta1 * m + (1 - kAdamBeta1) * g;
    v = kAdamBeta2 * v + (1 - kAdamBeta2) * g.square();
    const double first = 1 - std::pow(kAdamBeta1, call.steps),
                 second = std::sqrt(1 - std::pow(kAdamBeta2, call.steps));
    p = call.form == AdamWForm::kTransformers
            ? (p - lr * second / first * m / (v.sqrt() + update.epsilon)) * (1 - lr * decay)
            : p - lr / first * m / (v.sqrt() / second + update.epsilon);
  }
  return {p, m, v, p.lerp(Exactly(update.averages[i]), Exactly(update.momentum))};
}

struct Scaling {
  Scaling(const ScaleCall& call, const at::TensorOptions& options) {
    const Draws draws(options);
    for (const int64_t size : call.sizes) tensors.push_back(draws.Wide({size + 1}).slice(0, 1));
    factors = draws.Wide({std::ssize(call.sizes)}, 1, 0.2);
  }

  Tensors tensors;
  at::Tensor factors;
};

}  // namespace

Errors ErrorsOf(const AddNormCall& call, const at::TensorOptions& options) {
  if (!DropsItsShare(call, options)) return {INFINITY, INFINITY};
  return TrialOf(call, options).Check();
}
Errors ErrorsOf(const ActivateCall& call, const at::TensorOptions& options) {
  return TrialOf(call, options).Check();
}
Errors ErrorsOf(const DinoCall& call, const at::TensorOptions& options) {
  return TrialOf(call, options).Check();
}

Errors ErrorsOf(const AdamWCall& call, const at::TensorOptions& options) {
  const gpu::AdamWUpdate update = UpdateOf(call, options);
  Tensors actual, exact;
  for (size_t i = 0; i < call.sizes.size(); ++i) {
    if (call.sizes[i] == 0) continue;
    const Tensors after = ExactAdamW(update, call, i);
    exact.insert(exact.end(), {after[0], after[1], after[2], after[3], after[0], after[3]});
    actual.insert(actual.end(),
                  {update.parameters[i], update.first_moments[i], update.second_moments[i],
                   update.averages[i], update.copies[i], update.average_copies[i]});
  }
  update.Apply();
  return Compare(actual, exact);
}

Errors ErrorsOf(const ScaleCall& call, const at::TensorOptions& options) {
  const auto [tensors, factors] = Scaling(call, options);
  const Tensors exact = at::_foreach_mul(AllExactly(tensors), Exactly(factors).unbind());
  gpu::ScaleEach(tensors, factors);
  return Compare(tensors, exact);
}

Timing TimingOf(const ScaleCall& call, const at::TensorOptions& options) {
  const Scaling scaling(call, options);
  return {Seconds(options.device(), [&] { gpu::ScaleEach(scaling.tensors, scaling.factors); }),
          Seconds(options.device(),
                  [&] { at::_foreach_mul_(scaling.tensors, scaling.factors.unbind()); })};
}

Timing TimingOf(const AddNormCall& call, const at::TensorOptions& options) {
  Trial trial = TrialOf(call, options);
  trial.leaves[2].reset();  // ATen adds the bias within the product.
  const at::Tensor kept = Only(call.drop_path, at::ones({call.sequences}, options));
  // This is what a block runs without our kernel. Its dropout draws from the run's generator, which
  // is put back.
  trial.aten = [&](const Tensors& x) {
    const Stream stream =
        AddNorm(x[0], {x[1], {}, x[3], kept, call.dropout}, {x[4], x[5], 1e-5}, call.post_norm);
    return Tensors{stream.rows, stream.input.to(options)};
  };
  at::Generator generator = at::globalContext().defaultGenerator(options.device());
  const at::Tensor state = generator.get_state();
  const Timing timing = trial.Time();
  generator.set_state(state);
  return timing;
}
Timing TimingOf(const ActivateCall& call, const at::TensorOptions& options) {
  ActivateCall unbiased = call;
  unbiased.bias = false;  // ATen adds the bias within the product.
  return TrialOf(unbiased, options).Time();
}
Timing TimingOf(const DinoCall& call, const at::TensorOptions& options) {
  return TrialOf(call, options).Time();
}

Timing TimingOf(const AdamWCall& call, const at::TensorOptions& options) {
  gpu::AdamWUpdate update = UpdateOf(call, options);
  update.averages = update.average_copies = Tensors(call.sizes.size());
  for (at::Tensor& gradient : update.gradients) gradient = gradient.clone();  // It is then aligned.
  const Tensors steps(call.sizes.size(), update.steps.to(at::kFloat));
  return {Seconds(options.device(), [&] { update.Apply(); }), Seconds(options.device(), [&] {
            at::_fused_adamw_(
                update.parameters, update.gradients, update.first_moments, update.second_moments,
                {}, steps, update.lr, kAdamBeta1, kAdamBeta2, update.weight_decay, update.epsilon,
                /*amsgrad=*/false, /*maximize=*/false, update.divisors, update.blocked);
            at::_foreach_copy_(update.copies, update.parameters);
          })};
}

}  // namespace lockstep
