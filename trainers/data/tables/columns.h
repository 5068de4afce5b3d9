#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_COLUMNS_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_COLUMNS_H_
#include <optional>
#include <string>
#include <vector>

// Finds the columns of a table, of images or of text.

namespace lockstep {

// Returns what is compared of a column's name, which is neither its case nor its separators.
std::string ColumnKey(std::string_view name);

// Returns the position that a flag gives, counted from 0, or nothing if the flag gives a name.
std::optional<size_t> ColumnNumber(std::string_view given);

// The next two throw InputError if two columns have the name.

// Finds the first of the `usual` names that the header has.
std::optional<size_t> FindColumn(const std::vector<std::string>& header,
                                 std::initializer_list<std::string_view> usual);

// Finds the column that a flag gives. A number is always a position, whatever the cells hold.
// `header` is empty if the table has none.
std::optional<size_t> GivenColumn(const std::string& given, const std::vector<std::string>& header,
                                  size_t width);

// Returns text such as "'body'", or "column 2" if it has no name.
std::string DescribeColumn(const std::vector<std::string>& header, size_t column);

// Adds _2, _3 and so on to each name that repeats an earlier one.
std::vector<std::string> Unique(std::vector<std::string> names);

// Returns the place of each of a row's `keys` among all of a table's `columns`, and adds those that
// are new. Throws InputError past a limit.
std::vector<size_t> PlacesAmong(std::vector<std::string>& columns,
                                const std::vector<std::string>& keys);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_COLUMNS_H_
