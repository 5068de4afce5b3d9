#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_PLAIN_NAME_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_PLAIN_NAME_H_

#include <string>
#include <string_view>

namespace lockstep {

// Normalises a label or column name to lower case, with underscores for spaces and hyphens.
std::string PlainName(std::string_view name);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_PLAIN_NAME_H_
