#include <torch/types.h>

#include "models/ops/cuda/activation_kernels.h"
#include "models/ops/cuda/adamw_kernels.h"
#include "models/ops/cuda/add_norm_kernels.h"
#include "models/ops/cuda/bindings.h"
#include "models/ops/cuda/dino_loss_kernels.h"
#include "models/ops/cuda/operators.h"
#include "models/ops/cuda/scale_kernels.h"

namespace lockstep::gpu {
namespace {

using In = Operators::In;

// Checks the tensors of one call, as a kernel cannot, and turns them into pointers, which are null
// for undefined tensors. It keeps the device of `like` current while it lives.
class Arrays {
 public:
  explicit Arrays(In like)
      : target(CurrentTarget(like.device())), device_(like.device()), guard_(device_) {}

  at::Tensor New(at::IntArrayRef shape, at::ScalarType type = at::kFloat,
                 bool wanted = true) const {
    return wanted ? at::empty(shape, at::device(device_).dtype(type)) : at::Tensor();
  }

  void* Dense(In tensor, int64_t count, at::ScalarType type) const {
    if (!tensor.defined()) return nullptr;
    TORCH_CHECK(tensor.numel() == count && tensor.scalar_type() == type &&
                    tensor.device() == device_ && tensor.is_non_overlapping_and_dense(),
                "a kernel was given an unfit tensor: ", tensor.toString(), tensor.sizes());
    return tensor.data_ptr();
  }
  float* Scalar(In tensor) const { return static_cast<float*>(Dense(tensor, 1, at::kFloat)); }

  template <typename T = float>
  T* Aligned(In tensor, int64_t count, at::ScalarType type = at::kFloat) const {
    void* const data = Dense(tensor, count, type);
    TORCH_CHECK(data == nullptr || (tensor.is_contiguous() &&
                                    reinterpret_cast<uintptr_t>(data) % kVectorBytes == 0),
                "a kernel's tensor must be contiguous and aligned");
    return static_cast<T*>(data);
  }

  Target target;

 private:
  c10::Device device_;
  c10::DeviceGuard guard_;
};

struct AddNormCall : Arrays {
  AddNormCall(In like, at::ScalarType type) : Arrays(like), type(type) {
    TORCH_CHECK(like.dim() == 2 && like.numel() > 0 && like.size(1) % kColumnsPerThread == 0 &&
                    like.size(1) <= kMostNormColumns,
                "the kernel for LayerNorm cannot take ", like.sizes());
    grid = AddNormGrid::For(TypeOf(type), like.size(0), like.size(1), target);
  }

  at::Tensor NewRows(at::ScalarType of, bool wanted) const {
    return New({grid.rows, grid.columns}, of, wanted);
  }
  float* Wide(In rows) const { return Aligned(rows, grid.rows * grid.columns); }
  void* Narrow(In rows) const { return Aligned<void>(rows, grid.rows * grid.columns, type); }
  float* Vector(In row) const { return Aligned(row, grid.columns); }
  RowStatistics* Statistics(In rows) const { return Aligned<RowStatistics>(rows, 2 * grid.rows); }

  BranchTerms Terms(In values, In bias, In scale, In kept, In key, double dropout) const {
    const int64_t sequences = kept.defined() ? kept.numel() : 1;
    TORCH_CHECK(grid.rows % sequences == 0, "drop path needs sequences of one length");
    return {Narrow(values),
            Vector(bias),
            Vector(scale),
            Aligned(kept, sequences),
            grid.rows / sequences,
            Aligned<int64_t>(key, 1, at::kLong),
            static_cast<float>(dropout)};
  }

  at::ScalarType type;
  AddNormGrid grid;
};

std::tuple<at::Tensor, at::Tensor, at::Tensor, at::Tensor> AddAndNormalize(
    In residual, In values, In bias, In scale, In kept, In key, double dropout, In weight,
    In norm_bias, double epsilon, at::ScalarType dtype, bool with_wide) {
  const AddNormCall call(residual, dtype);
  const at::Tensor sum = call.NewRows(at::kFloat, values.defined());
  const at::Tensor normed = call.NewRows(dtype, weight.defined());
  const at::Tensor wide = call.NewRows(at::kFloat, weight.defined() && with_wide);
  const at::Tensor statistics = call.New({call.grid.rows, 2}, at::kFloat, weight.defined());
  LaunchAddNorm(
      call.grid,
      AddNormForward{call.Wide(residual), call.Terms(values, bias, scale, kept, key, dropout),
                     call.Vector(weight), call.Vector(norm_bias), static_cast<float>(epsilon),
                     call.Wide(sum), call.Narrow(normed), call.Wide(wide),
                     call.Statistics(statistics)});
  return {sum, normed, wide, statistics};
}

std::tuple<at::Tensor, at::Tensor, at::Tensor> AddAndNormalizeBackward(
    In d_sum, In d_normed, In d_wide, In sum, In statistics, In weight, In values, In bias,
    In scale, In kept, In key, double dropout, at::ScalarType dtype, bool with_branch) {
  const AddNormCall call(weight.defined() ? sum : d_sum, dtype);
  const at::Tensor d_residual = call.NewRows(at::kFloat, /*wanted=*/true);
  const at::Tensor d_values = call.NewRows(dtype, with_branch);
  const at::Tensor parts = call.New({call.grid.parts, kAddNormVectors, call.grid.columns});
  LaunchAddNorm(
      call.grid,
      AddNormBackward{call.Wide(d_sum), call.Narrow(d_normed), call.Wide(d_wide), call.Wide(sum),
                      call.Statistics(statistics), call.Vector(weight),
                      call.Terms(values, bias, scale, kept, key, dropout), call.Wide(d_residual),
                      call.Narrow(d_values), parts.data_ptr<float>()});
  return {d_residual, d_values, parts};
}

ActivationInput InputOf(const Arrays& arrays, In x, In bias, int64_t activation, bool gated) {
  const int halves = gated ? 2 : 1;
  TORCH_CHECK(x.dim() == 2 && x.numel() > 0 && x.size(1) % (halves * kColumnsPerThread) == 0,
              "the kernel for activations cannot take ", x.sizes());
  return {TypeOf(x.scalar_type()),
          x.size(0),
          static_cast<int>(x.size(1) / halves),
          static_cast<Activation>(activation),
          gated,
          arrays.Aligned<void>(x, x.numel(), x.scalar_type()),
          arrays.Aligned(bias, x.size(1))};
}

at::Tensor Activate(In x, In bias, int64_t activation, bool gated) {
  const Arrays arrays(x);
  const ActivationInput input = InputOf(arrays, x, bias, activation, gated);
  at::Tensor y = arrays.New({input.rows, input.columns}, x.scalar_type());
  LaunchActivate(input, y.data_ptr(), arrays.target);
  return y;
}

std::tuple<at::Tensor, at::Tensor> ActivateBackward(In dy, In x, In bias, int64_t activation,
                                                    bool gated) {
  const Arrays arrays(x);
  const ActivationInput input = InputOf(arrays, x, bias, activation, gated);
  const at::Tensor dx = arrays.New(x.sizes(), x.scalar_type());
  const at::Tensor parts = arrays.New({input.Parts(arrays.target), x.size(1)});
  LaunchActivateBackward(input,
                         arrays.Aligned<void>(dy, input.rows * input.columns, x.scalar_type()),
                         dx.data_ptr(), parts.data_ptr<float>(), arrays.target);
  return {dx, parts};
}

DinoLogits LogitsOf(const Arrays& arrays, In terms, In student, In teacher, In center,
                    In teacher_temperature, double student_temperature) {
  TORCH_CHECK(student.dim() == 3 && student.numel() > 0 && student.size(1) >= 2,
              "the kernel for DINO's loss cannot take ", student.sizes());
  const int64_t images = student.size(0);
  const int views = student.size(1), classes = student.size(2);
  const at::ScalarType type = student.scalar_type();
  return {TypeOf(type),
          images,
          views,
          classes,
          arrays.Aligned<void>(student, student.numel(), type),
          arrays.Aligned<void>(teacher, 2 * images * classes, type),
          arrays.Aligned(center, classes),
          arrays.Scalar(teacher_temperature),
          static_cast<float>(student_temperature),
          arrays.Aligned<SoftmaxTerms>(terms, 2 * images * (views + 2))};
}

std::tuple<at::Tensor, at::Tensor> DinoLoss(In student, In teacher, In center,
                                            In teacher_temperature, double student_temperature) {
  const Arrays arrays(student);
  const at::Tensor terms = arrays.New({student.size(0), student.size(1) + 2, 2});
  const DinoLogits logits =
      LogitsOf(arrays, terms, student, teacher, center, teacher_temperature, student_temperature);
  const at::Tensor parts = arrays.New({logits.Parts(), 2});
  LaunchDinoLoss(logits, parts.data_ptr<float>(), arrays.target);
  return {parts, terms};
}

at::Tensor DinoLossBackward(In d_loss, In terms, In student, In teacher, In center,
                            In teacher_temperature, double student_temperature) {
  const Arrays arrays(student);
  at::Tensor d_student = arrays.New(student.sizes(), student.scalar_type());
  LaunchDinoLossBackward(
      LogitsOf(arrays, terms, student, teacher, center, teacher_temperature, student_temperature),
      arrays.Scalar(d_loss), d_student.data_ptr(), arrays.target);
  return d_student;
}

void AdamW(at::TensorList parameters, at::TensorList gradients, at::TensorList first_moments,
           at::TensorList second_moments, at::TensorList copies, at::TensorList averages,
           at::TensorList average_copies, In divisors, In lr, In decay_scale, In blocked, In steps,
           In momentum, int64_t form, double weight_decay, double epsilon) {
  const Arrays arrays(lr);
  at::ScalarType copy_type = at::kBFloat16;
  for (const at::TensorList list : {copies, average_copies}) {
    if (const auto found = std::ranges::find_if(list, &at::Tensor::defined); found != list.end())
      copy_type = found->scalar_type();
  }
  const bool clips_each = divisors.defined() && divisors.dim() > 0;
  const auto* const divisor = static_cast<float*>(
      arrays.Dense(divisors, clips_each ? std::ssize(parameters) : 1, at::kFloat));
  std::vector<AdamWTensor> tensors;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const at::Tensor& parameter = parameters[i];
    const auto data = [&](at::TensorList list, at::ScalarType type) {
      const at::Tensor& tensor = list.at(i);
      for (int64_t d = 0; tensor.defined() && d < parameter.dim(); ++d) {
        TORCH_CHECK(parameter.size(d) <= 1 || tensor.stride(d) == parameter.stride(d),
                    "a tensor is not laid out as its parameter is");
      }
      return arrays.Dense(tensor, parameter.numel(), type);
    };
    const auto floats = [&](at::TensorList list) {
      return static_cast<float*>(data(list, at::kFloat));
    };
    TORCH_CHECK(momentum.defined() || !averages.at(i).defined(), "an average needs a momentum");
    tensors.push_back({floats(parameters), floats(gradients), floats(first_moments),
                       floats(second_moments), clips_each ? divisor + i : divisor,
                       data(copies, copy_type), floats(averages), data(average_copies, copy_type),
                       parameter.numel()});
  }
  LaunchAdamW(
      tensors,
      {arrays.Scalar(lr), arrays.Scalar(decay_scale), arrays.Scalar(blocked),
       static_cast<double*>(arrays.Dense(steps, 1, at::kDouble)), arrays.Scalar(momentum),
       static_cast<AdamWForm>(form), static_cast<float>(weight_decay), static_cast<float>(epsilon)},
      TypeOf(copy_type), arrays.target);
}

void ScaleEach(at::TensorList tensors, In factors) {
  const Arrays arrays(factors);
  const float* const first_factor = arrays.Aligned(factors, std::ssize(tensors));
  std::vector<ScaledTensor> scaled;
  for (const at::Tensor& tensor : tensors) {
    scaled.push_back({static_cast<float*>(arrays.Dense(tensor, tensor.numel(), at::kFloat)),
                      first_factor + scaled.size(), tensor.numel()});
  }
  LaunchScaleEach(scaled, arrays.target);
}

}  // namespace

void BindTransformerOperators(torch::Library& library) {
  library.impl("add_norm_forward", AddAndNormalize);
  library.impl("add_norm_backward", AddAndNormalizeBackward);
  library.impl("activate_forward", Activate);
  library.impl("activate_backward", ActivateBackward);
  library.impl("dino_loss_forward", DinoLoss);
  library.impl("dino_loss_backward", DinoLossBackward);
  library.impl("adamw", AdamW);
  library.impl("scale_each", ScaleEach);
}

}  // namespace lockstep::gpu
