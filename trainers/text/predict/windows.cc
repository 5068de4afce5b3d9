#include "trainers/text/predict/windows.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_split.h"
#include "models/text/tokenizer/unicode.h"

namespace lockstep {
namespace {

// Chinese and Japanese have no spaces, so a sentence of theirs is longer than this.
constexpr size_t kLongestWord = 48;
// No search looks farther than this many pieces for each token, which keeps the whole linear.
constexpr int64_t kMostPiecesInToken = 8;

std::vector<std::string_view> Pieces(std::string_view text) {
  std::vector<std::string_view> pieces;
  for (const std::string_view word :
       absl::StrSplit(text, absl::ByAsciiWhitespace(), absl::SkipEmpty())) {
    for (size_t start = 0, end = 1; end <= word.size(); ++end) {
      if (end == word.size() || (word.size() > kLongestWord && StartsCharacter(word[end]))) {
        pieces.push_back(word.substr(start, end - start));
        start = end;
      }
    }
  }
  return pieces;
}

// Returns the last number from `low` to `high` for which `holds`, or else `low`.
int64_t LastThat(int64_t low, int64_t high, const std::function<bool(int64_t)>& holds) {
  const auto numbers = std::views::iota(low + 1, high + 1);
  return low + (std::ranges::partition_point(numbers, holds) - numbers.begin());
}

}  // namespace

std::vector<std::string_view> SplitIntoWindows(
    std::string_view text, int64_t room, int64_t overlap,
    const std::function<int64_t(std::string_view)>& count_tokens) {
  if (count_tokens(text) <= room) return {text};
  const std::vector<std::string_view> pieces = Pieces(text);
  const auto span = [&](int64_t first, int64_t last) {
    return std::string_view(pieces[first].begin(), pieces[last].end());
  };
  std::vector<std::string_view> windows;
  for (int64_t first = 0; first < std::ssize(pieces);) {
    const int64_t last =
        LastThat(first, std::min(std::ssize(pieces) - 1, first + kMostPiecesInToken * room),
                 [&](int64_t end) { return count_tokens(span(first, end)) <= room; });
    windows.push_back(span(first, last));
    if (last + 1 == std::ssize(pieces)) break;
    // The next window starts early enough to overlap, and late enough to reach a new piece.
    first = 1 + LastThat(first, last, [&](int64_t start) {
              return count_tokens(span(start, last)) > overlap ||
                     count_tokens(span(start, last + 1)) > room;
            });
  }
  return windows.empty() ? std::vector{text} : windows;
}

}  // namespace lockstep
