// cuDNN's LSTM on packed sequences: one call in each direction.

#include <ATen/autocast_mode.h>
#include <torch/autograd.h>
#include <torch/library.h>
#include <torch/types.h>

#include <future>

#include "testing/simulated_gpus/stand_in.h"

namespace lockstep::simulated {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// `tensors` are the input, the two initial states and the weights. With no `gradients` it returns
// the output and the two final states, and otherwise the gradients of `tensors`.
constexpr char kSchema[] =
    "lstm(Tensor[] tensors, Tensor[] gradients, int[] batch_sizes, int layers, bool bidirectional) "
    "-> Tensor[]";

TORCH_LIBRARY(simulated, library) { library.def(kSchema); }

variable_list Compute(const Arguments& arguments) {
  const variable_list given = arguments["tensors"].toTensorVector();
  const at::ScalarType type = given[0].scalar_type();
  variable_list tensors;
  for (const at::Tensor& tensor : given) {
    tensors.push_back(tensor.to(c10::promoteTypes(type, at::kFloat)).detach().requires_grad_());
  }
  const auto [output, hidden, cell] = at::lstm(
      tensors[0], at::tensor(arguments["batch_sizes"].toIntVector()), {tensors[1], tensors[2]},
      at::TensorList(tensors).slice(3), /*has_biases=*/true, arguments["layers"].toInt(),
      /*dropout=*/0, /*train=*/true, arguments["bidirectional"].toBool());
  variable_list results = {output, hidden, cell};
  if (const variable_list gradients = arguments["gradients"].toTensorVector(); !gradients.empty()) {
    results = torch::autograd::grad(results, tensors, gradients);
  }
  for (at::Tensor& result : results) result = result.detach().to(type);
  return results;
}

// A new thread has autograd on, which the caller of a kernel has turned off.
const AddStandIns kStandIns = {{"simulated::lstm", [](const Arguments& arguments) -> Results {
                                  return {std::async(std::launch::async, Compute, arguments).get()};
                                }}};

struct Function : torch::autograd::Function<Function> {
  static variable_list Call(const variable_list& tensors, const variable_list& gradients,
                            const c10::IValue& settings) {
    c10::Stack stack = {tensors, gradients};
    std::ranges::copy(settings.toTupleRef().elements(), std::back_inserter(stack));
    const at::AutoDispatchBelowAutograd below_autograd;
    c10::Dispatcher::singleton().findSchemaOrThrow("simulated::lstm", "").callBoxed(stack);
    return stack[0].toTensorVector();
  }

  static variable_list forward(AutogradContext* context, at::TensorList tensors,
                               const c10::IValue& settings) {
    context->save_for_backward(tensors.vec());
    context->saved_data["settings"] = settings;
    return Call(tensors.vec(), {}, settings);
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    variable_list results =
        Call(context->get_saved_variables(), gradients, context->saved_data["settings"]);
    results.resize(results.size() + 2);
    return results;
  }
};

std::tuple<at::Tensor, at::Tensor, at::Tensor> Lstm(const at::Tensor& data,
                                                    const at::Tensor& batch_sizes,
                                                    at::TensorList states, at::TensorList weights,
                                                    bool has_biases, int64_t layers, double dropout,
                                                    bool /*train*/, bool bidirectional) {
  TORCH_CHECK(has_biases && dropout == 0,
              "an LSTM without biases or with dropout is not simulated");
  const int64_t* const first = batch_sizes.const_data_ptr<int64_t>();
  const std::vector<int64_t> sizes(first, first + batch_sizes.numel());
  TORCH_CHECK(std::ranges::is_sorted(sizes, std::greater()) && sizes.back() > 0 &&
                  batch_sizes.sum().item<int64_t>() == data.size(0),
              "an LSTM's batch_sizes must be positive, never rise, and add up to its rows");
  variable_list tensors = {data, states[0], states[1]};
  tensors.insert(tensors.end(), weights.begin(), weights.end());
  // Autocast runs cuDNN's LSTM in float16, whatever type it was asked for.
  if (at::autocast::is_autocast_enabled(at::kCUDA)) {
    for (at::Tensor& tensor : tensors) tensor = tensor.to(at::kHalf);
  }
  const variable_list results = Function::apply(
      at::TensorList(tensors), c10::IValue(std::tuple(sizes, layers, bidirectional)));
  return {results[0], results[1], results[2]};
}

TORCH_LIBRARY_IMPL(aten, AutogradCUDA, library) { library.impl("lstm.data", Lstm); }

}  // namespace
}  // namespace lockstep::simulated
