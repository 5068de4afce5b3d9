#include "trainers/data/tables/columns.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "trainers/data/tables/plain_name.h"
#include "trainers/data/tables/records.h"

namespace lockstep {

std::string ColumnKey(std::string_view name) {
  // A database's own field, such as _id, is not the user's id.
  const std::string plain = PlainName(name);
  return (plain.starts_with('_') ? "_" : "") + absl::StrReplaceAll(plain, {{"_", ""}, {"#", ""}});
}

std::optional<size_t> ColumnNumber(std::string_view given) {
  size_t number = 0;
  return absl::SimpleAtoi(given, &number) ? std::optional(number) : std::nullopt;
}

std::optional<size_t> FindColumn(const std::vector<std::string>& header,
                                 std::initializer_list<std::string_view> usual) {
  std::vector<std::string> keys;
  std::ranges::transform(header, std::back_inserter(keys), ColumnKey);
  for (const std::string_view name : usual) {
    const std::string key = ColumnKey(name);
    if (std::ranges::count(keys, key) > 1) throw BadRow("it has two columns named ", name);
    if (const auto found = std::ranges::find(keys, key); found != keys.end())
      return found - keys.begin();
  }
  return std::nullopt;
}

std::optional<size_t> GivenColumn(const std::string& given, const std::vector<std::string>& header,
                                  size_t width) {
  if (given.empty()) return std::nullopt;
  if (const std::optional<size_t> number = ColumnNumber(given))
    return *number < width ? number : std::nullopt;
  if (std::ranges::count(header, given) == 1)
    return std::ranges::find(header, given) - header.begin();
  return FindColumn(header, {given});
}

std::string DescribeColumn(const std::vector<std::string>& header, size_t column) {
  const bool has_name =
      column < header.size() && !header[column].empty() && !ColumnNumber(header[column]);
  return has_name ? Excerpt(header[column]) : absl::StrCat("column ", column);
}

std::vector<std::string> Unique(std::vector<std::string> names) {
  std::set<std::string> taken(names.begin(), names.end()), seen;
  for (std::string& name : names) {
    if (seen.insert(name).second) continue;
    int number = 2;
    while (!taken.insert(absl::StrCat(name, "_", number)).second) ++number;
    absl::StrAppend(&name, "_", number);
  }
  return names;
}

std::vector<size_t> PlacesAmong(std::vector<std::string>& columns,
                                const std::vector<std::string>& keys) {
  constexpr size_t kMostColumns = 16384;
  std::vector<size_t> places;
  for (const std::string& key : Unique(keys)) {
    places.push_back(std::ranges::find(columns, key) - columns.begin());
    if (places.back() == columns.size()) columns.push_back(key);
    if (columns.size() > kMostColumns)
      throw InputError("it has more than the limit of ", kMostColumns, " columns");
  }
  return places;
}

}  // namespace lockstep
