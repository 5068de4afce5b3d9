#include "trainers/targets/class_names.h"

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "trainers/targets/class_list.h"
#include "trainers/targets/label_scheme.h"

namespace lockstep {
namespace {

std::string Folded(const std::string& name) {
  if (const std::optional<double> number = NumberIn(name))
    return absl::StrFormat("=%.17g", *number);
  UErrorCode status = U_ZERO_ERROR;
  std::string key;
  icu::StringByteSink<std::string> sink(&key);
  icu::Normalizer2::getNFKCCasefoldInstance(status)->normalizeUTF8(0, name, sink, nullptr, status);
  std::erase_if(key, [](char c) { return absl::ascii_isspace(c) || c == '-' || c == '_'; });
  if (key.ends_with('.')) key.pop_back();
  return key;
}

}  // namespace

bool MarksMissing(const std::string& label) {
  return std::ranges::count(
             std::array{"na", "n/a", "nan", "<na>", "null", "none", "?", "-", "#n/a"},
             absl::AsciiStrToLower(label)) > 0 ||
         (label.starts_with('#') && (label.ends_with('!') || label.ends_with('?')));
}

std::vector<std::string> ClassWarnings(const std::vector<std::string>& classes) {
  std::vector<std::string> warnings;
  std::map<std::string, std::string> spellings;
  for (const std::string& name : classes) {
    if (const auto [first, is_new] = spellings.emplace(Folded(name), name); !is_new) {
      warnings.push_back(
          absl::StrCat("has both ", Excerpt(first->second), " and ", Excerpt(name),
                       ", which count as two classes; if they are one, spell them alike"));
    } else if (MarksMissing(name)) {
      warnings.push_back(
          absl::StrCat("has the label ", Excerpt(name),
                       ", which counts as a class; if it means no label, leave the cell empty"));
    }
  }
  return warnings;
}

void RefuseJoinedLabels(const std::vector<std::string>& labels) {
  const std::set<std::string_view> all(labels.begin(), labels.end());
  for (const char separator : std::string_view(",;|#+/ ")) {
    std::map<std::string_view, size_t> places;
    for (const std::string_view label : all) {
      std::vector<std::string_view> parts =
          absl::StrSplit(label, separator, absl::SkipWhitespace());
      if (parts.size() < 2) continue;
      bool all_are_labels = true, has_moved = false;
      for (size_t place = 0; place < parts.size(); ++place) {
        const std::string_view part = absl::StripAsciiWhitespace(parts[place]);
        all_are_labels &= all.contains(part);
        has_moved |= places.emplace(part, place).first->second != place;
      }
      // Names share words, synonyms after ", ", and the steps of a path.
      const bool is_prose = separator == ' ' || separator == '/' || absl::StrContains(label, ", ");
      if (!all_are_labels && (!has_moved || is_prose)) continue;
      throw InputError("the label ", Excerpt(label), " is made of other classes", kMultiLabelAdvice,
                       " --label_separator='", std::string(1, separator), "'", kSingleLabelAdvice);
    }
  }
}

}  // namespace lockstep
