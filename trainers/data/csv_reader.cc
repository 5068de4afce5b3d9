#include "trainers/data/csv_reader.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "distributed/base/input_error.h"

namespace lockstep {

bool CsvReader::Next(std::vector<std::string>& fields) {
  while (!rest_.empty()) {
    line_ = next_line_;
    fields = {Field()};
    while (absl::ConsumePrefix(&rest_, {&delimiter_, 1})) fields.push_back(Field());
    absl::ConsumePrefix(&rest_, "\n");
    ++next_line_;
    if (!std::ranges::all_of(fields, &std::string::empty)) return true;
  }
  return false;
}

std::string CsvReader::Field() {
  const auto take = [this](size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  };
  take(rest_.find_first_not_of(' '));
  std::string field;
  for (bool reopened = false; absl::ConsumePrefix(&rest_, "\""); reopened = true) {
    if (reopened) field += '"';
    field += take(rest_.find('"'));
    if (take(1).empty()) throw InputError("line ", line_, " opens a quote that is never closed");
  }
  next_line_ += std::ranges::count(field, '\n');
  const std::array<char, 2> ends = {delimiter_, '\n'};
  field += take(rest_.find_first_of(ends.data(), 0, ends.size()));
  absl::StripAsciiWhitespace(&field);
  return field;
}

}  // namespace lockstep
