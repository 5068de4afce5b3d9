#ifndef LOCKSTEP_DISTRIBUTED_BASE_PRINTABLE_H_
#define LOCKSTEP_DISTRIBUTED_BASE_PRINTABLE_H_

#include <string>
#include <string_view>

namespace lockstep {

// Writes each byte that is not part of a UTF-8 character as \xNN, so that different names stay
// different in JSON and HTML.
std::string EscapeInvalidUtf8(std::string_view text);

// Also escapes what a terminal would obey: line breaks, control characters other than the tab, and
// the characters that reorder text.
std::string Printable(std::string_view text);

// Returns `text` in single quotes, cut after a few words. It escapes nothing.
std::string Excerpt(std::string_view text);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_BASE_PRINTABLE_H_
