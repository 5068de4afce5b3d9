#ifndef LOCKSTEP_TRAINERS_TEXT_EMBEDDER_SCORED_SET_H_
#define LOCKSTEP_TRAINERS_TEXT_EMBEDDER_SCORED_SET_H_

#include <cstdint>
#include <string>
#include <vector>

#include "trainers/data/text/sentence_set.h"

namespace lockstep {

// A set on which a sentence encoder is scored: scored pairs by their similarity, and all other
// kinds by retrieval.
struct ScoredSet {
  // Each anchor is a query. Its right documents are its positives or, for labelled texts, the
  // others of its class. Some texts of `rest`, from which the set was held out, are documents too.
  // Throws InputError for plain sentences.
  explicit ScoredSet(const SentenceSet& set, const SentenceSet* rest = nullptr);

  bool is_similarity() const { return !scores.empty(); }

  // Returns false if every model would get the same score.
  bool can_be_scored() const;

  std::string name;
  bool has_documents;                          // Otherwise the documents take the queries' prompt.
  std::vector<int32_t> queries, documents;     // Both are numbers in a TextPool.
  std::vector<std::vector<int64_t>> relevant;  // Each query's places in `documents` are sorted.
  std::vector<double> scores;                  // Each is of a query and its one document.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_EMBEDDER_SCORED_SET_H_
