#include "trainers/data/tables/csv_writer.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "models/io/json.h"

namespace lockstep {

std::string CsvCell(std::string_view text) {
  const std::string_view start = absl::StripLeadingAsciiWhitespace(text);
  double number = 0;
  const bool is_number = text.find_first_not_of("+-.0123456789eE") == std::string_view::npos &&
                         absl::SimpleAtod(text, &number);
  const bool is_formula =
      (start.find_first_of("=+-@") == 0 && !is_number) || text.find_first_of("\t\r") == 0;
  std::string cell = absl::StrCat(is_formula ? "'" : "", text);
  // Some spreadsheets split at semicolons and tabs too.
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) return cell;
  return absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
}

std::string CsvLine(const Value::List& cells) {
  const auto add = [](std::string* line, const Value& cell) { *line += CsvCell(TextOf(cell)); };
  return absl::StrJoin(cells, ",", add) + "\n";
}

}  // namespace lockstep
