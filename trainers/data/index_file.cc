#include "trainers/data/index_file.h"

#include <algorithm>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "distributed/base/input_error.h"
#include "trainers/data/csv_reader.h"
#include "trainers/data/text_file.h"

namespace lockstep {
namespace {

struct Header {
  char delimiter;
  int64_t line;
  size_t column;
  size_t columns;
};

// pandas adds a column "index" of its own, so the exact spelling comes first.
std::optional<size_t> IndexColumn(const std::vector<std::string>& names) {
  auto found = std::ranges::find(names, "Index");
  if (std::ranges::count(names, "Index") > 1) throw InputError("it has two Index columns");
  if (found == names.end()) {
    found = std::ranges::find_if(names,
                                 [](auto& name) { return absl::EqualsIgnoreCase(name, "index"); });
  }
  return found == names.end() ? std::nullopt : std::optional<size_t>(found - names.begin());
}

Header FindHeader(std::string_view text) {
  int64_t number = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    if (!absl::StrContainsIgnoreCase(line, "index")) continue;
    for (const char delimiter : {',', ';', '\t', '|'}) {
      std::vector<std::string> names;
      if (std::ranges::count(line, '"') % 2 != 0 || !CsvReader(line, delimiter).Next(names))
        continue;
      if (const auto column = IndexColumn(names)) return {delimiter, number, *column, names.size()};
    }
  }
  throw InputError("no line has a column named Index; add that header");
}

// Also "7.0" and "7,00", which spreadsheets write. "7.000" may be seven thousand, and is refused.
std::optional<int64_t> WholeNumber(std::string_view text) {
  const size_t point = text.find_first_of(".,");
  if (point != std::string_view::npos) {
    const std::string_view decimals = text.substr(point + 1);
    if (decimals.size() == 3 || decimals.find_first_not_of('0') != std::string_view::npos)
      return std::nullopt;
  }
  int64_t number = 0;
  return absl::SimpleAtoi(text.substr(0, point), &number) ? std::optional(number) : std::nullopt;
}

std::vector<int64_t> ParseIndexes(std::string_view text, int64_t limit) {
  const Header header = FindHeader(text);
  std::vector<int64_t> indexes;
  CsvReader reader(text, header.delimiter);
  for (std::vector<std::string> fields; reader.Next(fields);) {
    if (reader.line() <= header.line || fields[0].starts_with('#')) continue;
    while (fields.size() > header.columns && fields.back().empty()) fields.pop_back();
    if (fields.size() > header.columns || fields.size() <= header.column) {
      throw InputError("line ", reader.line(), " has ", fields.size(), " columns, and the header ",
                       header.columns);
    }
    const std::string& field = fields[header.column];
    const std::optional<int64_t> index = WholeNumber(field);
    if (!index || *index < 0 || *index >= limit) {
      throw InputError("line ", reader.line(), " has the Index '", field,
                       "'; it must be a plain whole number from 0 to ", limit - 1);
    }
    indexes.push_back(*index);
  }
  if (indexes.empty()) throw InputError("it has no rows below its header");
  return indexes;
}

}  // namespace

std::vector<int64_t> ReadIndexFile(const std::filesystem::path& path, int64_t limit) {
  const std::string text = ReadTextFile(path);
  try {
    return ParseIndexes(text, limit);
  } catch (const InputError& error) {
    throw InputError("cannot use ", path.string(), ": ", error.what());
  }
}

}  // namespace lockstep
