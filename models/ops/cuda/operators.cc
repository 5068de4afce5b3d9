#include "models/ops/cuda/operators.h"

#include <torch/library.h>

namespace lockstep::gpu {
namespace {

TORCH_LIBRARY(lockstep, library) {
  library.def("batch_norm_moments(Tensor x, int groups, bool join) -> Tensor");
  library.def(
      "batch_norm_forward(Tensor x, Tensor residual, Tensor moments, Tensor weight, Tensor bias, "
      "Tensor(a!) running_mean, Tensor(b!) running_var, Tensor(c!) num_batches_tracked, "
      "float momentum, float epsilon, bool relu, bool save_mask) -> (Tensor, Tensor, Tensor)");
  library.def(
      "batch_norm_gradient_sums(Tensor dy, Tensor x, Tensor statistics, Tensor mask, bool join) "
      "-> Tensor");
  library.def(
      "batch_norm_backward(Tensor dy, Tensor x, Tensor statistics, Tensor mask, Tensor weight, "
      "Tensor local_sums, Tensor batch_sums, bool with_residual) "
      "-> (Tensor, Tensor, Tensor, Tensor)");
  library.def(
      "normalize_pixels(Tensor bytes, float[] scale, float[] shift, ScalarType dtype) -> Tensor");
  library.def(
      "add_norm_forward(Tensor residual, Tensor values, Tensor bias, Tensor scale, Tensor kept, "
      "Tensor key, float dropout, Tensor weight, Tensor norm_bias, float epsilon, ScalarType "
      "dtype, bool with_wide) -> (Tensor, Tensor, Tensor, Tensor)");
  library.def(
      "add_norm_backward(Tensor d_sum, Tensor d_normed, Tensor d_wide, Tensor sum, Tensor "
      "statistics, Tensor weight, Tensor values, Tensor bias, Tensor scale, Tensor kept, Tensor "
      "key, float dropout, ScalarType dtype, bool with_branch) -> (Tensor, Tensor, Tensor)");
  library.def("activate_forward(Tensor x, Tensor bias, int activation, bool gated) -> Tensor");
  library.def(
      "activate_backward(Tensor dy, Tensor x, Tensor bias, int activation, bool gated) -> (Tensor, "
      "Tensor)");
  library.def(
      "dino_loss_forward(Tensor student, Tensor teacher, Tensor center, Tensor "
      "teacher_temperature, float student_temperature) -> (Tensor, Tensor)");
  library.def(
      "dino_loss_backward(Tensor d_loss, Tensor terms, Tensor student, Tensor teacher, Tensor "
      "center, Tensor teacher_temperature, float student_temperature) -> Tensor");
  library.def(
      "adamw(Tensor(a!)[] parameters, Tensor[] gradients, Tensor(b!)[] first_moments, Tensor(c!)[] "
      "second_moments, Tensor(d!)[] copies, Tensor(e!)[] averages, Tensor(f!)[] average_copies, "
      "Tensor divisors, Tensor lr, Tensor decay_scale, Tensor blocked, Tensor steps, Tensor "
      "momentum, int form, float weight_decay, float epsilon) -> ()");
  library.def("scale_each(Tensor(a!)[] tensors, Tensor factors) -> ()");
}

template <typename Signature>
c10::TypedOperatorHandle<Signature> Find(const char* name,
                                         c10::TypedOperatorHandle<Signature> Operators::* /*as*/) {
  return c10::Dispatcher::singleton().findSchemaOrThrow(name, "").typed<Signature>();
}

}  // namespace

const Operators& OwnOperators() {
  static const Operators operators{
      Find("lockstep::batch_norm_moments", &Operators::batch_norm_moments),
      Find("lockstep::batch_norm_forward", &Operators::batch_norm_forward),
      Find("lockstep::batch_norm_gradient_sums", &Operators::batch_norm_gradient_sums),
      Find("lockstep::batch_norm_backward", &Operators::batch_norm_backward),
      Find("lockstep::normalize_pixels", &Operators::normalize_pixels),
      Find("lockstep::add_norm_forward", &Operators::add_norm_forward),
      Find("lockstep::add_norm_backward", &Operators::add_norm_backward),
      Find("lockstep::activate_forward", &Operators::activate_forward),
      Find("lockstep::activate_backward", &Operators::activate_backward),
      Find("lockstep::dino_loss_forward", &Operators::dino_loss_forward),
      Find("lockstep::dino_loss_backward", &Operators::dino_loss_backward),
      Find("lockstep::adamw", &Operators::adamw),
      Find("lockstep::scale_each", &Operators::scale_each)};
  return operators;
}

}  // namespace lockstep::gpu
