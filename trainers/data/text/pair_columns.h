#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_PAIR_COLUMNS_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_PAIR_COLUMNS_H_

#include <optional>
#include <string>
#include <vector>

#include "trainers/targets/label_scheme.h"

namespace lockstep {

// The user may name these columns, or in a table number them from 0. A column that is not given, or
// that a file lacks, is detected.
struct ColumnNames {
  std::string premise;
  std::string hypothesis;
  std::string label;
  std::string id;
  bool single_text = false;  // A row has one text, which `premise` names.
};

struct PairFormat {
  // Returns the columns of --label_column=A,B,C, or else none.
  std::vector<std::string> ClassColumns() const { return scheme.ClassColumns(columns.label); }

  ColumnNames columns;
  // This gives the meaning of the labels 0, 1 and 2. If it is empty, they are entailment, neutral
  // and contradiction, and a file with no 2 is refused, because it may be two-way. A two-way order
  // applies only to files with no 2 and no contradiction.
  std::vector<Label> label_order;
  std::string encoding;
  LabelScheme scheme;
};

struct PairColumns {
  size_t premise = 0;
  size_t hypothesis = 0;  // For a single text it is the same as `premise`.
  std::optional<size_t> label;
  std::optional<size_t> id;
  std::vector<size_t> classes;  // In place of `label`, each has a 0 or a 1 for one class.
};

// Searches a header or a JSON object's keys. Returns nullopt unless both texts are there.
std::optional<PairColumns> FindColumns(const std::vector<std::string>& names,
                                       const PairFormat& format);

// Takes the first row of a table with no header. Returns the columns that `format` numbers, or
// else, for NLI, a premise and a hypothesis with the label last, as in SciTail, or first.
std::optional<PairColumns> ColumnsWithoutHeader(const std::vector<std::string>& row,
                                                const PairFormat& format);

// Returns true if the first row of such a table is a header all the same: the numbers that pandas
// writes, or names above a row of sentences.
bool IsUnknownHeader(const std::vector<std::string>& first, const std::vector<std::string>& second,
                     const PairColumns& columns, const LabelScheme& scheme);

// Returns warnings about the columns that are not used. `values` are those of the first row.
std::vector<std::string> ColumnWarnings(const std::vector<std::string>& names,
                                        const std::vector<std::string>& values,
                                        const PairColumns& columns, const PairFormat& format);

// Returns whether `found` is the column that `wanted` gives, by name or number, or none is wanted.
bool IsColumn(const std::string& wanted, const std::vector<std::string>& names, size_t found);
// Throws InputError unless it is. FindColumns falls back on the usual names, which hides a mistake.
void RequireColumn(const std::string& wanted, const std::vector<std::string>& names, size_t found);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_PAIR_COLUMNS_H_
