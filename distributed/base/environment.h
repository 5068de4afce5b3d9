#ifndef LOCKSTEP_DISTRIBUTED_BASE_ENVIRONMENT_H_
#define LOCKSTEP_DISTRIBUTED_BASE_ENVIRONMENT_H_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace lockstep {

// Environment variables by name.
using Environment = std::map<std::string, std::string, std::less<>>;

Environment CurrentEnvironment();

// Empty if it is unset.
std::string_view Variable(const Environment& environment, std::string_view name);

// The variable as a whole number; nothing if it is unset or empty. Throws InputError otherwise.
std::optional<int> IntegerVariable(const Environment& environment, std::string_view name);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_BASE_ENVIRONMENT_H_
