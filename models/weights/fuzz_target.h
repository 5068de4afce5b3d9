#ifndef LOCKSTEP_MODELS_WEIGHTS_FUZZ_TARGET_H_
#define LOCKSTEP_MODELS_WEIGHTS_FUZZ_TARGET_H_

#include <cstdint>
#include <string_view>

namespace lockstep {

// Parses `bytes` as a weights file and reads both ends of every tensor, so that a sanitizer sees
// any that lies outside the file. Returns how many tensors there are, or -1 for an InputError,
// which is the only way that parsing may fail.
int64_t ExerciseReaders(std::string_view bytes);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_WEIGHTS_FUZZ_TARGET_H_
