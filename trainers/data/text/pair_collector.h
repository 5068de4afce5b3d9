#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_PAIR_COLLECTOR_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_PAIR_COLLECTOR_H_

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "models/io/value.h"
#include "trainers/data/tables/skipped_lines.h"
#include "trainers/data/text/pair_reader.h"

namespace lockstep {

// Makes a set of the rows of any kind of file, and decides what its labels mean. Throws InputError.
class PairCollector {
 public:
  explicit PairCollector(const PairFormat& format) : format_(format) {}

  // Takes a header and the first row below it.
  void NoteColumns(const std::vector<std::string>& names, const std::vector<std::string>& values,
                   const PairColumns& columns);

  // Takes the file's own names for the labels 0, 1 and 2. Its rows are then called rows, not lines.
  void NoteClassNames(const std::vector<std::string>& names);

  // `id` is None if the row has none. A row with no text and no label, such as one of totals, is
  // counted in `skipped`.
  void Add(int64_t line, const Value& id, std::string_view premise, std::string_view hypothesis,
           std::string_view label, SkippedLines& skipped);

  PairSet Finish(const SkippedLines& skipped);

 private:
  Label Parse(int64_t line, std::string_view text);
  void ResolveNumbers();
  void ResolveTwoWay();

  const PairFormat& format_;
  PairSet set_;
  const char* unit_ = "line ";
  std::vector<std::string> class_names_;
  std::array<std::vector<size_t>, 3> numbered_;  // The rows labelled 0, 1 and 2.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_PAIR_COLLECTOR_H_
