#ifndef LOCKSTEP_MODELS_TEXT_TOKENIZER_PATTERN_H_
#define LOCKSTEP_MODELS_TEXT_TOKENIZER_PATTERN_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

namespace lockstep {

// A regular expression over UTF-8. Any number of threads may share one.
class Pattern {
 public:
  struct Match {
    size_t begin, end;
  };

  // Throws InputError.
  explicit Pattern(std::string_view given);

  // Returns the first non-empty match at or after `start`. Search each text from 0 first, since
  // only that search checks its encoding. Throws InputError.
  std::optional<Match> Find(std::string_view text, size_t start) const;

 private:
  std::shared_ptr<void> code_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_TOKENIZER_PATTERN_H_
