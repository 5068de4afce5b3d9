#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_TOKEN_TABLE_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_TOKEN_TABLE_H_

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "distributed/process_group.h"
#include "models/text/tokenizer/tokenizer.h"
#include "trainers/data/text/pairs.h"
#include "trainers/data/worker_pool.h"

namespace lockstep {

// Tokenizes a pair or a single text, and gives its length before truncation. Throws InputError for
// a token id beyond the vocabulary.
std::vector<Token> EncodeRow(const Tokenizer& tokenizer, const Pair& row, int64_t max_length,
                             int64_t vocab_size, int64_t& whole_length);

// Holds the tokens of every row of several data sets. Row numbers continue from set to set.
class TokenTable {
 public:
  TokenTable(const Tokenizer& tokenizer, int64_t max_length, int64_t vocab_size)
      : tokenizer_(tokenizer), max_length_(max_length), vocab_size_(vocab_size) {}

  // Tokenizes each row once, on one rank, and gives all ranks the result, so it communicates.
  // Returns the first row's number. Throws InputError for a token id beyond the vocabulary.
  int64_t Add(const std::vector<Pair>& pairs, WorkerPool& pool, ProcessGroup& group);

  std::span<const Token> operator[](int64_t row) const { return rows_[row]; }

  // Returns the number of tokens that the row had before it was truncated.
  int64_t WholeLength(int64_t row) const { return -rows_[row].data()[rows_[row].size()].id; }

 private:
  const Tokenizer& tokenizer_;
  int64_t max_length_;
  int64_t vocab_size_;
  std::deque<std::vector<Token>> blocks_;
  std::vector<std::span<const Token>> rows_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_TOKEN_TABLE_H_
