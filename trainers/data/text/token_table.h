#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_TOKEN_TABLE_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_TOKEN_TABLE_H_

#include <cstdint>
#include <deque>
#include <functional>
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

// Rows that the model cannot tell apart have the same hash.
size_t HashOf(std::span<const Token> tokens);

// Gathers rows, and passes each on with its tokens, a few thousand at a time.
class RowTokenizer {
 public:
  using Use = std::function<void(const Pair&, std::span<const Token>, int64_t whole_length)>;

  RowTokenizer(const Tokenizer& tokenizer, int64_t max_length, int64_t vocab_size, WorkerPool& pool,
               Use use)
      : tokenizer_(tokenizer),
        max_length_(max_length),
        vocab_size_(vocab_size),
        pool_(pool),
        use_(std::move(use)) {}

  void Add(Pair row) {
    bytes_ += row.premise().size() + row.hypothesis().size();
    waiting_.push_back(std::move(row));
    if (waiting_.size() == kRowsAtOnce || bytes_ >= kBytesAtOnce) Flush();
  }

  void Flush() {
    std::vector<std::pair<std::vector<Token>, int64_t>> encoded(waiting_.size());
    pool_.Wait(pool_.Submit(std::ssize(waiting_), [&](int64_t i, int) {
      encoded[i].first =
          EncodeRow(tokenizer_, waiting_[i], max_length_, vocab_size_, encoded[i].second);
    }));
    for (size_t i = 0; i < waiting_.size(); ++i)
      use_(waiting_[i], encoded[i].first, encoded[i].second);
    waiting_.clear();
    bytes_ = 0;
  }

 private:
  static constexpr size_t kRowsAtOnce = 4096;
  static constexpr size_t kBytesAtOnce = 16 << 20;

  const Tokenizer& tokenizer_;
  int64_t max_length_, vocab_size_;
  WorkerPool& pool_;
  Use use_;
  std::vector<Pair> waiting_;
  size_t bytes_ = 0;
};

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
