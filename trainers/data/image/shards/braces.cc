#include "trainers/data/image/shards/braces.h"

#include <cstdlib>
#include <regex>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "distributed/base/input_error.h"

namespace lockstep {
namespace {

constexpr size_t kMostNames = 1'000'000;

void RequireFew(size_t count) {
  if (count > kMostNames)
    throw InputError("the pattern names more than the limit of ", kMostNames, " shards");
}

// Takes what is between a pair of braces. Returns nothing if it is neither a range nor a list.
std::vector<std::string> Choices(const std::string& inside) {
  static const std::regex kRange(R"((\d{1,9})\.\.(\d{1,9}))");
  std::vector<std::string> choices(1);
  if (std::smatch range; inside.size() <= 20 && std::regex_match(inside, range, kRange)) {
    const int first = std::stoi(range[1]);
    const int last = std::stoi(range[2]);
    RequireFew(std::abs(last - first));
    const auto padded = [](const std::string& text) { return text.size() > 1 && text[0] == '0'; };
    const auto width =
        padded(range[1]) || padded(range[2]) ? std::max(range.length(1), range.length(2)) : 0;
    choices.clear();
    for (int i = 0; i <= std::abs(last - first); ++i) {
      choices.push_back(
          absl::StrFormat("%0*d", static_cast<int>(width), first <= last ? first + i : first - i));
    }
    return choices;
  }
  int depth = 0;
  for (const char c : inside) {
    depth += c == '{' ? 1 : c == '}' ? -1 : 0;
    if (c == ',' && depth == 0) {
      choices.emplace_back();
    } else {
      choices.back() += c;
    }
  }
  if (choices.size() == 1) choices.clear();
  return choices;
}

void Expand(const std::string& pattern, std::vector<std::string>& names) {
  for (size_t open = 0; (open = pattern.find('{', open)) != std::string::npos; ++open) {
    size_t close = open + 1;
    for (int depth = 1; close < pattern.size(); ++close) {
      depth += pattern[close] == '{' ? 1 : pattern[close] == '}' ? -1 : 0;
      if (depth == 0) break;
    }
    if (close == pattern.size()) continue;
    const std::vector<std::string> choices = Choices(pattern.substr(open + 1, close - open - 1));
    for (const std::string& choice : choices)
      Expand(absl::StrCat(pattern.substr(0, open), choice, pattern.substr(close + 1)), names);
    if (!choices.empty()) return;
  }
  names.push_back(pattern);
  RequireFew(names.size());
}

}  // namespace

std::vector<std::string> ExpandBraces(std::string_view pattern) {
  std::vector<std::string> names;
  for (const std::string_view part : absl::StrSplit(pattern, "::"))
    Expand(std::string(part), names);
  return names;
}

}  // namespace lockstep
