#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_FOLDER_ROWS_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_FOLDER_ROWS_H_
#include <memory>

#include "trainers/data/tables/line_reader.h"
#include "trainers/data/tables/records.h"

namespace lockstep {

// Reads a folder of text files as rows of `text`, `label` and `path`, sorted by path. The label is
// the name of the subfolder, as in IMDB and 20 Newsgroups. Throws InputError.
std::unique_ptr<Records> OpenTextFolder(const TextFile& folder);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_FOLDER_ROWS_H_
