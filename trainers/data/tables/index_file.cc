#include "trainers/data/tables/index_file.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "trainers/data/tables/table_reader.h"

namespace lockstep {
namespace {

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

// Accepts "7.0" and "7,00", as spreadsheets write them. "7.000" may be 7000, and is refused.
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

std::vector<int64_t> ParseIndexes(const TextFile& file, int64_t limit,
                                  std::vector<std::string>& warnings) {
  const auto header =
      FindTableStart(file, [](const auto& names) { return IndexColumn(names).has_value(); });
  if (!header) {
    const std::vector<std::string> names = LikelyHeader(file);
    if (names.empty()) throw InputError("it is empty");
    throw InputError("no line has a column named Index, and the first has ", ColumnList(names),
                     "; add that header");
  }
  const size_t column = *IndexColumn(header->fields);
  std::vector<int64_t> indexes;
  TableReader reader(file, *header, /*start_is_header=*/true);
  SkipTitles(
      *header,
      [&](const auto& fields) { return column < fields.size() && WholeNumber(fields[column]); },
      reader.skipped());
  for (std::vector<std::string> fields; reader.Next(fields);) {
    if (fields[0].starts_with('#') && (column >= fields.size() || !WholeNumber(fields[column]))) {
      reader.Skip(fields);
      continue;
    }
    reader.CheckWidth(fields, column + 1);
    const std::string_view field = absl::StripAsciiWhitespace(fields[column]);
    const std::optional<int64_t> index = WholeNumber(field);
    if (!index || *index < 0 || *index >= limit) {
      throw InputError("line ", reader.line(), " has the Index ", Excerpt(field),
                       "; it must be a plain whole number from 0 to ", limit - 1);
    }
    indexes.push_back(*index);
  }
  if (indexes.empty()) throw InputError("it has no rows below its header");
  if (!reader.skipped().Warning().empty())
    warnings.push_back(file.path.string() + " " + reader.skipped().Warning());
  return indexes;
}

}  // namespace

std::vector<int64_t> ReadIndexFile(const TextFile& file, int64_t limit,
                                   std::vector<std::string>& warnings) {
  return WhileUsing(file.path.string(), [&] { return ParseIndexes(file, limit, warnings); });
}

}  // namespace lockstep
