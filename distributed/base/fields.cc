#include "distributed/base/fields.h"

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace lockstep {

std::string JoinFields(const Fields& fields) {
  return absl::StrJoin(fields, "\t", [](std::string* line, const std::string& field) {
    *line += absl::CEscape(field);
  });
}

Fields SplitFields(std::string_view line) {
  Fields fields;
  for (const std::string_view field : absl::StrSplit(line, '\t')) {
    if (!absl::CUnescape(field, &fields.emplace_back())) fields.back().clear();
  }
  return fields;
}

int64_t NumberAt(const Fields& fields, size_t index) {
  int64_t number = 0;
  return index < fields.size() && absl::SimpleAtoi(fields[index], &number) ? number : 0;
}

}  // namespace lockstep
