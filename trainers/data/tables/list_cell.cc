#include "trainers/data/tables/list_cell.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "models/io/json.h"

namespace lockstep {
namespace {

// Python's \xNN is a code point, where C's is a byte. A text with a faulty escape stays as it is.
std::string Unescaped(std::string_view text) {
  const std::string as_in_c = absl::StrReplaceAll(text, {{R"(\\)", R"(\\)"}, {R"(\x)", R"(\u00)"}});
  std::string plain;
  return absl::CUnescape(as_in_c, &plain) ? plain : std::string(text);
}

}  // namespace

std::optional<std::vector<std::string>> QuotedItems(std::string_view text) {
  std::vector<std::string> items;
  while (!text.empty()) {
    size_t end = 1;
    while (end < text.size() && text[end] != text[0]) end += text[end] == '\\' ? 2 : 1;
    if (text.find_first_of("'\"") != 0 || end >= text.size()) return std::nullopt;
    items.push_back(Unescaped(text.substr(1, end - 1)));
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(", \n", end + 1)));
  }
  return items;
}

std::optional<Value> PrintedNumbers(std::string_view text) {
  const std::string respelled = absl::StrReplaceAll(
      absl::StrCat(text, " "),
      {{". ", ".0 "}, {".\n", ".0 "}, {".,", ".0,"}, {"True", "true"}, {"False", "false"}});
  const std::vector<std::string> items =
      absl::StrSplit(respelled, absl::ByAnyChar(", \n"), absl::SkipEmpty());
  return ParseJson("[" + absl::StrJoin(items, ",") + "]");
}

Value::List ItemsIn(const Value& cell) {
  if (cell.If<Value::List>() != nullptr) return cell.AsList();
  const std::string* text = cell.If<std::string>();
  if (text != nullptr && text->starts_with('[') && text->ends_with(']')) {
    if (const std::optional<Value> list = ParseJson(*text)) return list->AsList();
    const std::string_view inside = std::string_view(*text).substr(1, text->size() - 2);
    if (const auto items = QuotedItems(inside)) return Value::List(items->begin(), items->end());
    if (const std::optional<Value> numbers = PrintedNumbers(inside)) return numbers->AsList();
  }
  return Value::List(1, cell);
}

}  // namespace lockstep
