// Encodes lists of strings as lines of text, for messages between ranks.

#ifndef LOCKSTEP_DISTRIBUTED_BASE_FIELDS_H_
#define LOCKSTEP_DISTRIBUTED_BASE_FIELDS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

using Fields = std::vector<std::string>;

// Returns one line, with no line feed. Fields are escaped, so they may hold any bytes.
std::string JoinFields(const Fields& fields);
Fields SplitFields(std::string_view line);

// Returns 0 if the field is missing or is not an integer.
int64_t NumberAt(const Fields& fields, size_t index);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_BASE_FIELDS_H_
