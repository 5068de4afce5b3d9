// The label of a row that has any number of classes, as one text.

#ifndef LOCKSTEP_TRAINERS_TARGETS_CLASS_LIST_H_
#define LOCKSTEP_TRAINERS_TARGETS_CLASS_LIST_H_

#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

// Returns the names as a JSON list, sorted and without repeats.
std::string ClassList(std::vector<std::string> names);

// Returns the names in a ClassList. Any other label, such as a folder's name, is a single class.
std::vector<std::string> ClassesIn(const std::string& label);

// Returns the ClassList that has the classes of both labels.
std::string JoinClassLists(const std::string& first, const std::string& second);

// Readers pass this in place of a cell that is null, and so says that the row has no label.
inline constexpr char kNullCell[] = "null";

inline constexpr char kMultiLabelAdvice[] =
    "; for several classes a row, train nli or finetune with --multi_label";

// The last three return "" if the row has no label. They throw an InputError that belongs after
// "line 7 has ".

// Returns the class in a list of one, and any other cell as it is.
std::string ParseOneClass(std::string_view cell);

// Returns a ClassList. Takes names between separators, by default commas; a list as JSON, Python or
// NumPy prints it; or a JSON list with a 0 or a 1 for each class. An empty cell is a row with no
// class.
std::string ParseClassList(std::string_view cell, const std::string& separator);

// Returns a ClassList. Takes a row's cells in the columns `names`, each of which says whether the
// row has that class.
std::string ParseClassColumns(const std::vector<std::string>& names,
                              const std::vector<std::string>& cells);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TARGETS_CLASS_LIST_H_
