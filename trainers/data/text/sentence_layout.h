// Tells what kind of rows a table has for a sentence encoder, and in which columns.

#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_SENTENCE_LAYOUT_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_SENTENCE_LAYOUT_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "trainers/data/text/pair_columns.h"
#include "trainers/data/text/sentence_set.h"

namespace lockstep {

struct SentenceFormat {
  PairFormat table;
  std::optional<RowKind> kind;                // It is detected if it is not set.
  std::vector<std::string> negative_columns;  // They are detected if there are none.
  // The set is scored on, and the other fields may describe the training data. Its kind is then
  // detected, `kind` only settles a doubt, and it need not have the named columns.
  bool is_evaluated = false;
};

struct SentenceLayout {
  // Reads the whole table. Throws InputError, also if two readings are possible.
  SentenceLayout(const std::filesystem::path& path, const SentenceFormat& format);

  RowKind kind = RowKind::kPairs;
  PairFormat table;  // It names the texts' columns, and has the kind's target.
  std::vector<std::string> negative_columns;
  std::vector<std::string> unused_columns;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_SENTENCE_LAYOUT_H_
