#include "trainers/targets/class_names.h"

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>

#include <algorithm>
#include <array>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "distributed/base/printable.h"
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

}  // namespace lockstep
