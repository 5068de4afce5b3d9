#ifndef LOCKSTEP_DISTRIBUTED_BASE_INPUT_ERROR_H_
#define LOCKSTEP_DISTRIBUTED_BASE_INPUT_ERROR_H_

#include <stdexcept>

#include "absl/strings/str_cat.h"

namespace lockstep {

// "Your input is wrong". The message is a line or two that name the value, the file and the fix.
// Programs print it with no stack trace and exit with code 2.
class InputError : public std::runtime_error {
 public:
  template <typename... Parts>
  explicit InputError(const Parts&... parts) : std::runtime_error(absl::StrCat(parts...)) {}
};

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_BASE_INPUT_ERROR_H_
