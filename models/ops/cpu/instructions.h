// What oneDNN may use on this processor. The variable ONEDNN_MAX_CPU_ISA can lower that.

#ifndef LOCKSTEP_MODELS_OPS_CPU_INSTRUCTIONS_H_
#define LOCKSTEP_MODELS_OPS_CPU_INSTRUCTIONS_H_

namespace lockstep {

bool HasBf16Instructions();

// Without them, which are called VNNI, products in int8 give the same results more slowly.
bool HasInt8Instructions();

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_INSTRUCTIONS_H_
