#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_PAIR_COLUMNS_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_PAIR_COLUMNS_H_

#include <optional>
#include <string>
#include <vector>

#include "trainers/targets/label_scheme.h"

namespace lockstep {

// The user may name these columns, or number them from 0. A column that is not given, or whose name
// a file lacks, is detected.
struct ColumnNames {
  std::string premise;
  std::string hypothesis;
  std::string label;
  std::string id;
  bool single_text = false;  // A row has one text, which `premise` names.
  std::string group;         // It is never detected.
};

// What a table's texts are for, which adds to the usual names of their columns. A pair for
// kQueries is a query and its document.
enum class TextRole { kAny, kQueries, kDocuments };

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
  std::optional<bool> header;  // It is --header, and is detected if it is not set.
  // Outside NLI, a query comes before its passage. A model from an earlier release has learned the
  // column `context` first.
  bool query_first = true;
  TextRole role = TextRole::kAny;
};

// Label Studio's JSON export has a row's classes here.
inline constexpr char kLabelStudioChoices[] = "annotations.result.value.choices";

struct PairColumns {
  size_t premise = 0;
  size_t hypothesis = 0;  // For a single text it is the same as `premise`.
  std::optional<size_t> label;
  std::optional<size_t> id;
  std::vector<size_t> classes;  // In place of `label`, each has a 0 or a 1 for one class.
  std::optional<size_t> group;
};

// Searches a header or a JSON object's keys. Returns nullopt unless both texts are there.
std::optional<PairColumns> FindColumns(const std::vector<std::string>& names,
                                       const PairFormat& format);

// Returns true for a name that some data set has for a text, a label or an id.
bool IsUsualColumnName(const std::string& name);

// Returns text such as "the text from 'body' and the label from column 2".
std::string DescribeColumns(const std::vector<std::string>& names, const PairColumns& columns,
                            const PairFormat& format);

// Returns warnings about the columns that are not used. `values` are those of the first row.
std::vector<std::string> ColumnWarnings(const std::vector<std::string>& names,
                                        const std::vector<std::string>& values,
                                        const PairColumns& columns, const PairFormat& format);

// Returns whether `found` is the column that `wanted` gives, by name or number, or none is wanted.
bool IsColumn(const std::string& wanted, const std::vector<std::string>& names, size_t found);
// Throws BadRow unless it is. FindColumns falls back on the usual names, which hides a mistake.
void RequireColumn(const std::string& wanted, const std::vector<std::string>& names, size_t found);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_PAIR_COLUMNS_H_
