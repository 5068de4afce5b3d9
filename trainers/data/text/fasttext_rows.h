#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_FASTTEXT_ROWS_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_FASTTEXT_ROWS_H_
#include <memory>

#include "trainers/data/tables/line_reader.h"
#include "trainers/data/tables/records.h"

namespace lockstep {

// Reads lines such as "__label__billing I paid twice" as rows of `label`, which is a list, and
// `text`. Returns null unless the file starts so. Throws InputError.
std::unique_ptr<Records> OpenFastText(const TextFile& file);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_FASTTEXT_ROWS_H_
