#ifndef LOCKSTEP_MODELS_IO_RETRIES_H_
#define LOCKSTEP_MODELS_IO_RETRIES_H_

#include <chrono>
#include <optional>
#include <string_view>

#include "models/io/http.h"

namespace lockstep {

// Returns true if the same request may well succeed later.
bool WorthRetrying(const HttpResponse& response);

// Decides how often, and after how long, a failed request is sent again.
class Retries {
 public:
  // Returns the pause before the next try, or nothing if there is to be none. A server that limits
  // its rate says how long to wait, in Retry-After or in the `t` of RateLimit.
  std::optional<std::chrono::milliseconds> After(const HttpResponse& response);

  // Says what it is waiting for, and waits as After says. Returns false if there is to be no try.
  bool Wait(const HttpResponse& response, std::string_view subject, std::string_view problem);

  // Tries that brought some of a file do not count.
  void Reset() { failures_ = 0; }

 private:
  int failures_ = 0;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_IO_RETRIES_H_
