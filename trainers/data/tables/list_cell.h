// Reads a cell that lists several values.

#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_LIST_CELL_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_LIST_CELL_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/io/value.h"

namespace lockstep {

// Reads texts as Python and NumPy print them between a list's brackets, such as `'a', "b's"` or
// `'a' 'b'`. Returns nothing if the quotes do not pair up.
std::optional<std::vector<std::string>> QuotedItems(std::string_view text);

// Reads numbers or Booleans as Python and NumPy print them, such as "1. 0. 1." or "True, False".
std::optional<Value> PrintedNumbers(std::string_view text);

// Returns the items of a list, also of one that a text holds as JSON, or as Python or NumPy prints
// it. Any other cell is one item.
Value::List ItemsIn(const Value& cell);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_LIST_CELL_H_
