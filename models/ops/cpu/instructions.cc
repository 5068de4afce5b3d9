#include "models/ops/cpu/instructions.h"

#include <oneapi/dnnl/dnnl.hpp>

namespace lockstep {
namespace {

bool Includes(dnnl::cpu_isa wanted) {
  const auto bits = static_cast<unsigned>(wanted);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & bits) == bits;
}

}  // namespace

bool HasBf16Instructions() { return Includes(dnnl::cpu_isa::avx512_core_bf16); }

bool HasInt8Instructions() {
  return Includes(dnnl::cpu_isa::avx512_core_vnni) || Includes(dnnl::cpu_isa::avx2_vnni);
}

}  // namespace lockstep
