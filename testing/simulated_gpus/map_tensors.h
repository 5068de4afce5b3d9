#ifndef LOCKSTEP_TESTING_SIMULATED_GPUS_MAP_TENSORS_H_
#define LOCKSTEP_TESTING_SIMULATED_GPUS_MAP_TENSORS_H_

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>

#include <optional>
#include <vector>

namespace lockstep::simulated {

// Returns the value with map(tensor) in place of each of its defined tensors.
template <typename Map>
c10::IValue MapTensors(const c10::IValue& value, const Map& map) {
  const auto each = [&](const at::Tensor& tensor) {
    return tensor.defined() ? map(tensor) : tensor;
  };
  if (value.isTensor()) return each(value.toTensor());
  if (value.isTensorList()) {
    std::vector<at::Tensor> mapped;
    for (const at::Tensor& tensor : value.toTensorVector()) mapped.push_back(each(tensor));
    return mapped;
  }
  if (value.isOptionalTensorList()) {
    c10::List<std::optional<at::Tensor>> mapped;
    for (const auto& tensor : value.toOptionalTensorVector()) {
      mapped.push_back(tensor ? std::optional(each(*tensor)) : std::nullopt);
    }
    return mapped;
  }
  return value;
}

}  // namespace lockstep::simulated

#endif  // LOCKSTEP_TESTING_SIMULATED_GPUS_MAP_TENSORS_H_
