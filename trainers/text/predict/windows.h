#ifndef LOCKSTEP_TRAINERS_TEXT_PREDICT_WINDOWS_H_
#define LOCKSTEP_TRAINERS_TEXT_PREDICT_WINDOWS_H_

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace lockstep {

// Cuts a text into windows of at most `room` tokens, of which each repeats up to `overlap` tokens
// of the one before. They start and end between words, or between the characters of a long word,
// and leave nothing out. A text that fits is one window. A word that does not fit is a window by
// itself.
std::vector<std::string_view> SplitIntoWindows(
    std::string_view text, int64_t room, int64_t overlap,
    const std::function<int64_t(std::string_view)>& count_tokens);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_PREDICT_WINDOWS_H_
