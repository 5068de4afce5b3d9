#include "models/ops/cpu/dropout_mask.h"

#include <ATen/CPUGeneratorImpl.h>

#include <mutex>

namespace lockstep {

DropoutMask DrawDropoutMask(double probability) {
  at::Generator generator = at::detail::getDefaultCPUGenerator();
  const std::lock_guard lock(generator.mutex());
  return {generator.get<at::CPUGeneratorImpl>()->random64(), static_cast<float>(probability)};
}

}  // namespace lockstep
