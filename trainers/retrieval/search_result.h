#ifndef LOCKSTEP_TRAINERS_RETRIEVAL_SEARCH_RESULT_H_
#define LOCKSTEP_TRAINERS_RETRIEVAL_SEARCH_RESULT_H_

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "models/io/value.h"
#include "trainers/inference/answer_writer.h"
#include "trainers/retrieval/nearest.h"

namespace lockstep {

// What a search of texts or of images has found.
struct SearchResult {
  // Logs the scores after `title`, if any query has a right answer.
  void LogScores(std::string_view title) const;

  // Writes a row for each of a query's first hits.
  void Write(int64_t top_k, AnswerWriter& writer) const;

  Names query_columns;
  std::vector<Value::List> queries;
  Names document_columns;
  std::map<int64_t, Value::List> documents;  // It has at least those that are hit.
  std::vector<std::vector<Hit>> hits;
  std::vector<std::vector<int64_t>> relevant;  // Each query's right documents are sorted.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RETRIEVAL_SEARCH_RESULT_H_
