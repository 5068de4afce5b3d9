#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_SENTENCE_READER_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_SENTENCE_READER_H_

#include <optional>
#include <string>
#include <vector>

#include "trainers/data/text/pair_columns.h"
#include "trainers/data/text/sentence_set.h"
#include "trainers/data/text/sources.h"

namespace lockstep {

struct SentenceFormat {
  PairFormat table;
  std::optional<RowKind> kind;                // It is detected if it is not set.
  std::vector<std::string> negative_columns;  // They are detected if there are none.
  // The set is scored on. It then need not have the named columns, and its scores come before any
  // labels of NLI.
  bool is_evaluated = false;
};

// Rows with a blank text, or with no label where their kind needs one, are left out with a warning.
// Throws an InputError that names the file.
SentenceSet ReadSentences(const Source& source, SentenceFormat format, TextPool& pool);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_SENTENCE_READER_H_
