#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_SENTENCE_READER_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_SENTENCE_READER_H_

#include "trainers/data/text/sentence_layout.h"
#include "trainers/data/text/sentence_set.h"
#include "trainers/data/text/sources.h"

namespace lockstep {

// Rows with a blank text, or with no label where their kind needs one, are left out with a warning.
// Throws an InputError that names the file.
SentenceSet ReadSentences(const Source& source, const SentenceFormat& format, TextPool& pool);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_SENTENCE_READER_H_
