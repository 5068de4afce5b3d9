#include "trainers/data/text/token_table.h"

#include <algorithm>

#include "distributed/base/progress_bar.h"

namespace lockstep {
namespace {

constexpr int64_t kBlockRows = 16384;     // Each rank tokenizes this many between exchanges.
constexpr int64_t kLongestRow = 1 << 27;  // A token holds no larger number.

}  // namespace

std::vector<Token> EncodeRow(const Tokenizer& tokenizer, const Pair& row, int64_t max_length,
                             int64_t vocab_size, int64_t& whole_length) {
  std::vector<Token> tokens =
      row.hypothesis().empty()
          ? tokenizer.EncodeSingle(row.premise(), max_length, &whole_length)
          : tokenizer.EncodePair(row.premise(), row.hypothesis(), max_length, &whole_length);
  for (const Token& token : tokens) RequireKnownToken(token.id, vocab_size);
  return tokens;
}

size_t HashOf(std::span<const Token> tokens) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(tokens.data()), tokens.size_bytes()});
}

int64_t TokenTable::Add(const std::vector<Pair>& pairs, WorkerPool& pool, ProcessGroup& group) {
  const int64_t first = std::ssize(rows_);

  ProgressBar bar("tokenizing", std::ssize(pairs));
  for (std::span<const Pair> left = pairs; !left.empty();) {
    const auto round = left.first(std::min(std::ssize(left), kBlockRows * group.size()));
    left = left.subspan(round.size());
    const Share mine = group.ShareOf(std::ssize(round));
    std::vector<std::vector<Token>> encoded(mine.size());
    pool.Wait(pool.Submit(mine.size(), [&](int64_t i, int) {
      const Pair& pair = round[mine.begin + i];
      int64_t whole = 0;
      // The ids are checked after the exchange, so that every rank throws.
      encoded[i] = EncodeRow(tokenizer_, pair, max_length_, kLongestRow, whole);
      // A negative id ends the row, and gives its whole length.
      encoded[i].push_back({static_cast<int32_t>(-std::clamp<int64_t>(whole, 1, kLongestRow)), 0});
    }));
    bar.Advance(std::ssize(round));
    std::string message;
    for (const std::vector<Token>& tokens : encoded) {
      message.append(reinterpret_cast<const char*>(tokens.data()), tokens.size() * sizeof(Token));
    }

    for (int sender = 0; sender < group.size(); ++sender) {
      const std::string bytes = group.BroadcastText(message, sender);
      std::vector<Token>& block = blocks_.emplace_back(bytes.size() / sizeof(Token));
      bytes.copy(reinterpret_cast<char*>(block.data()), bytes.size());
      for (auto start = block.begin(), token = start; token != block.end(); ++token) {
        RequireKnownToken(token->id, vocab_size_);
        if (token->id < 0) rows_.emplace_back(std::exchange(start, token + 1), token);
      }
    }
  }
  return first;
}

}  // namespace lockstep
