#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_PAIR_COLUMNS_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_PAIR_COLUMNS_H_

#include <optional>
#include <string>
#include <vector>

namespace lockstep {

// Columns that the user named: by name, or in a table by number from 0. A column that a
// file lacks, or that is not named, is detected.
struct ColumnNames {
  std::string premise;
  std::string hypothesis;
  std::string label;
  std::string id;
};

struct PairColumns {
  size_t premise = 0;
  size_t hypothesis = 0;
  std::optional<size_t> label;
  std::optional<size_t> id;
};

// From a header, or the keys of a JSON object. Nothing unless both texts are there.
std::optional<PairColumns> FindColumns(const std::vector<std::string>& names,
                                       const ColumnNames& wanted);

// From the first row of a table with no header: the columns that `wanted` numbers, or SciTail's
// premise, hypothesis and label.
std::optional<PairColumns> ColumnsWithoutHeader(const std::vector<std::string>& row,
                                                const ColumnNames& wanted);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_PAIR_COLUMNS_H_
