// Lists of strings as text, for what ranks tell each other.

#ifndef LOCKSTEP_DISTRIBUTED_BASE_FIELDS_H_
#define LOCKSTEP_DISTRIBUTED_BASE_FIELDS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>
namespace lockstep {

using Fields = std::vector<std::string>;

// One line, without its end. Any bytes survive the trip.
std::string JoinFields(const Fields& fields);
Fields SplitFields(std::string_view line);

// The field as a number. 0 if it is missing or not one.
int64_t NumberAt(const Fields& fields, size_t index);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_BASE_FIELDS_H_
