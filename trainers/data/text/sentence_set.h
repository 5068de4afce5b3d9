#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_SENTENCE_SET_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_SENTENCE_SET_H_

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "trainers/data/text/pairs.h"

namespace lockstep {

// The data from which a sentence encoder learns, or on which it is scored.

// Holds each distinct text once, and numbers them in order.
class TextPool {
 public:
  int32_t Add(std::string_view text) {
    if (const auto found = numbers_.find(text); found != numbers_.end()) return found->second;
    const int32_t number = size();
    return numbers_[texts_.emplace_back(text)] = number;
  }

  int32_t size() const { return static_cast<int32_t>(texts_.size()); }
  const std::string& operator[](int32_t number) const { return texts_[number]; }

 private:
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, int32_t> numbers_;
};

enum class RowKind { kNli, kPairs, kScored, kLabelled, kSentences };

// Its texts are numbers in a TextPool.
struct Example {
  int32_t anchor = 0;
  // In NLI these are all the sentences that the anchor's rows entail, and those that contradict it.
  // A pair has one positive, and a single text none.
  std::vector<int32_t> positives;
  std::vector<int32_t> negatives;
  double label = 0;  // It is a pair's score, or the number of a text's class.
};

struct SentenceSet {
  // Makes an example of each sentence that has both an entailment and a contradiction, on either
  // side of a row. Throws InputError if there is none.
  static SentenceSet OfNli(const PairSet& rows, TextPool& pool);

  // Moves that share of the examples into a new set. Those with one anchor stay together, and a
  // class stays whole if fewer than two of its texts would be left.
  SentenceSet HoldOut(double fraction, int64_t seed, const TextPool& pool);

  // Returns text such as "300 pairs with 900 hard negatives".
  std::string Describe() const;

  std::string name;
  RowKind kind = RowKind::kPairs;
  std::vector<Example> examples;
  std::string reading;                // It says which column was taken for what.
  std::vector<std::string> warnings;  // Each follows the set's name.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_SENTENCE_SET_H_
