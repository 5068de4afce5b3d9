#include "distributed/base/environment.h"

#include <unistd.h>

#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "distributed/base/input_error.h"

namespace lockstep {

Environment CurrentEnvironment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    environment.insert(
        std::pair<std::string, std::string>(absl::StrSplit(*entry, absl::MaxSplits('=', 1))));
  }
  return environment;
}

std::string_view Variable(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  return found == environment.end() ? std::string_view() : found->second;
}

std::optional<int> IntegerVariable(const Environment& environment, std::string_view name) {
  const std::string_view text = Variable(environment, name);
  if (text.empty()) return std::nullopt;
  int value = 0;
  if (!absl::SimpleAtoi(text, &value)) {
    throw InputError("the environment variable ", name, " is '", text,
                     "'; it must be a whole number");
  }
  return value;
}

}  // namespace lockstep
