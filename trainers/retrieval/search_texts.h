#ifndef LOCKSTEP_TRAINERS_RETRIEVAL_SEARCH_TEXTS_H_
#define LOCKSTEP_TRAINERS_RETRIEVAL_SEARCH_TEXTS_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "trainers/data/text/pair_columns.h"
#include "trainers/inference/answer_writer.h"
#include "trainers/retrieval/search_result.h"
#include "trainers/text/sentences/sentence_model.h"

namespace lockstep {

// The flags of the same names say what each means.
struct TextSearch {
  std::filesystem::path corpus, queries;
  PairFormat format;  // Its column is that of the corpus.
  std::string query_column, id_column, answer_column;
  int64_t count = 10;  // So many hits are needed, besides any hard negatives.
  int64_t hard_negatives = 0;
  bool windows = true;
};

// The cells of a document are its id and its text.
inline const std::string& DocumentText(const SearchResult& result, int64_t document) {
  return result.documents.at(document)[1].AsString();
}

struct TextResult : SearchResult {
  std::vector<std::string> query_texts;
};

// Embeds the queries, and streams the corpus past them. A text that the corpus repeats is one
// document. Throws InputError.
TextResult SearchTexts(SentenceModel& model, const TextSearch& search);

// Writes each query with each of its right answers, and its nearest documents that are not right,
// as embedder reads them.
void WriteHardNegatives(const TextResult& result, int64_t count, AnswerWriter& writer);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RETRIEVAL_SEARCH_TEXTS_H_
