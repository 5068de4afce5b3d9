// Finds the columns of a label list, and reads its rows as text.
#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_LIST_ROWS_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_LIST_ROWS_H_

#include <filesystem>
#include <string>
#include <vector>

#include "trainers/data/image/datasets/listing.h"
#include "trainers/data/tables/skipped_lines.h"

namespace lockstep {

struct ListRow {
  std::string path, label, split;
  int64_t line;
  std::string group;
};

struct ListRows {
  std::vector<ListRow> rows;
  SkippedLines skipped;
  bool has_groups = false;
  std::string reading;        // It says which column was taken for what.
  std::string label_problem;  // If this is set, it says why the labels cannot be told.
};

// Returns true if some line names an image or is a header, which a list of class names never has.
bool IsLabelList(const std::filesystem::path& file, const ListOptions& options);

// Throws an InputError with the line and the cause, to which the caller adds the file's name.
ListRows ReadListRows(const std::filesystem::path& file, const ListOptions& options);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_LIST_ROWS_H_
