#include "trainers/data/tables/table_reader.h"

#include <algorithm>
#include <deque>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"

namespace lockstep {
namespace {

constexpr int64_t kMaxLinesAboveTable = 100;
constexpr std::string_view kDelimiters = "\t;|,";

void SkipLines(LineReader& lines, int64_t count) {
  for (std::string line; lines.number() < count && lines.Next(line);) {
  }
}

// Some TSV files use quoting and some do not, so one fixed rule would corrupt many. A file counts
// as quoted if every quote fits that reading, unless the only evidence is against it.
bool UsesQuoting(const TextFile& file, const TableStart& start) {
  LineReader lines(file);
  SkipLines(lines, start.line - 1);
  bool speaks_for = false;
  bool speaks_against = false;
  for (std::string line; lines.Next(line);) {
    if (line.find('"') == std::string::npos) continue;
    const auto is_whole = [&](const std::string& text) {
      return std::ranges::count(text, '\t') + 1 == std::ssize(start.fields);
    };
    bool whole_lines = is_whole(line);
    const int64_t first = lines.number();
    const CsvRow row = SplitRow(line, start.dialect, [&](std::string& next) {
      const bool more = lines.Next(next);
      whole_lines &= is_whole(next);
      return more;
    });
    if (row.broken_quote || row.unclosed) return false;
    speaks_for |= row.doubled_quote || (!whole_lines && row.fields.size() == start.fields.size());
    speaks_against |= row.bare_quote || lines.number() > first;
  }
  return speaks_for || !speaks_against;
}

}  // namespace

CsvRow SplitRow(std::string line, const CsvDialect& dialect,
                const std::function<bool(std::string&)>& next_line) {
  CsvRow row;
  std::string_view rest = line;
  const auto take = [&](size_t size) {
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(taken.size());
    return taken;
  };
  do {
    std::string& field = row.fields.emplace_back();
    if (dialect.padded) take(rest.find_first_not_of(' '));
    const bool quoted = dialect.quoting && absl::ConsumePrefix(&rest, "\"");
    for (bool open = quoted; open && !row.unclosed;) {
      field += take(rest.find('"'));
      if (absl::ConsumePrefix(&rest, "\"\"")) {
        field += '"';
        row.doubled_quote = true;
      } else if (absl::ConsumePrefix(&rest, "\"")) {
        open = false;
      } else if (next_line && field.size() <= kLongestLine && next_line(line)) {
        field += '\n';
        rest = line;
      } else {
        row.unclosed = true;
      }
    }
    const std::string_view tail = take(rest.find(dialect.delimiter));
    if (quoted && tail.find_first_not_of(' ') == std::string_view::npos) continue;
    row.broken_quote |= quoted;
    row.bare_quote |= tail.find('"') != std::string_view::npos;
    field += tail;
  } while (!take(1).empty());
  return row;
}

std::optional<TableStart> FindTableStart(const TextFile& file, const RowTest& fits,
                                         std::optional<char> only) {
  LineReader lines(file);
  std::map<int64_t, std::string> above;
  std::deque<std::string> read;
  const auto has_line = [&](int64_t number) {
    for (std::string line;
         lines.number() < std::min(number, kMaxLinesAboveTable) && lines.Next(line);)
      read.push_back(line);
    return number <= lines.number();
  };
  for (int64_t number = 1; has_line(number); ++number) {
    const std::string& line = read[number - 1];
    // A line with no delimiter at all is taken as comma-separated.
    if (lines.delimiter()) only = lines.delimiter();
    for (const char delimiter : only ? std::string(1, *only) : std::string(kDelimiters) + '\0') {
      if (!only && delimiter != ',' && delimiter != '\0' &&
          line.find(delimiter) == std::string::npos)
        continue;
      const auto is_padded = [&](const std::string& text) {
        return text.find(std::string{delimiter, ' '}) != std::string::npos;
      };
      for (const bool quoting : {true, false}) {
        CsvDialect tried{delimiter, quoting, is_padded(line)};
        // The first delimiter may follow a field that spans lines.
        CsvRow row = SplitRow(line, tried, [&, last = number](std::string& next) mutable {
          if (!has_line(++last)) return false;
          next = read[last - 1];
          tried.padded |= is_padded(next);
          return true;
        });
        // A title may open a quote by chance.
        if (row.unclosed || row.broken_quote) {
          tried.padded = is_padded(line);
          row = SplitRow(line, tried);
        }
        std::vector<std::string>& fields = row.fields;
        for (std::string& field : fields) absl::StripAsciiWhitespace(&field);
        if (fits(fields))
          return TableStart{
              fields, {.delimiter = delimiter, .padded = tried.padded}, number, above};
      }
    }
    if (line.find_first_not_of(" \t;|,") != std::string::npos) above[number] = line;
  }
  return std::nullopt;
}

std::optional<TableStart> FindStartByShape(const TextFile& file, size_t least_width) {
  LineReader reader(file);
  std::vector<std::string> lines;
  for (std::string line; reader.number() < kMaxLinesAboveTable && reader.Next(line);)
    lines.push_back(line);

  struct Shape {
    double share;
    char delimiter;
    size_t width;
  } best{0, ',', 1};
  for (const char delimiter :
       reader.delimiter() ? std::string(1, *reader.delimiter()) : std::string(kDelimiters)) {
    std::map<size_t, int> counts;
    int rows = 0;
    for (size_t next = 0; next < lines.size();) {
      const size_t first = next++;
      if (absl::StripAsciiWhitespace(lines[first]).empty()) continue;
      CsvRow row = SplitRow(lines[first], {delimiter, /*quoting=*/true, /*padded=*/true},
                            [&](std::string& more) {
                              if (next == lines.size()) return false;
                              more = lines[next++];
                              return true;
                            });
      // Only a TSV file may hold quotes as plain characters.
      if (row.unclosed || row.broken_quote) {
        row = delimiter == '\t' ? SplitRow(lines[first], {delimiter, /*quoting=*/false}) : CsvRow();
        next = first + 1;
      }
      ++counts[row.fields.size()];
      ++rows;
    }
    for (const auto& [width, count] : counts) {
      // A single column is read as CSV, unless most rows have tabs or another delimiter does as
      // well.
      const bool has_tabs = best.delimiter == '\t' && best.share > 0.5;
      if (width < least_width || (width == 1 && (delimiter != ',' || has_tabs))) continue;
      if (const double share = 1.0 * count / rows; share > best.share)
        best = {share, delimiter, width};
    }
  }
  if (best.share == 0) return std::nullopt;
  const auto fits = [&](const std::vector<std::string>& fields) {
    return fields.size() == best.width && !std::ranges::all_of(fields, &std::string::empty);
  };
  return FindTableStart(file, fits, best.delimiter);
}

void SkipTitles(const TableStart& start, const RowTest& could_be_row, SkippedLines& skipped) {
  for (const auto& [number, line] : start.above) {
    std::vector<std::string> fields = SplitRow(line, start.dialect).fields;
    for (std::string& field : fields) absl::StripAsciiWhitespace(&field);
    if (!line.starts_with('#') && could_be_row(fields)) {
      throw InputError("line ", number, ", ", Excerpt(line),
                       ", could be a row, but the table starts at line ", start.line,
                       "; mend or move it, or start it with # if it is a title");
    }
    skipped.Add(number, line);
  }
}

std::vector<std::string> LikelyHeader(const TextFile& file) {
  constexpr int kAttempts = 30;  // A line is split in up to ten ways.
  std::vector<std::string> widest;
  FindTableStart(file, [&, attempts = 0](const std::vector<std::string>& fields) mutable {
    // A row that has a delimiter in its text is wider than the header, but has longer fields.
    const bool names = std::ranges::all_of(
        fields, [](const std::string& field) { return std::ranges::count(field, ' ') < 3; });
    if (widest.empty() || (fields.size() > widest.size() && (names || widest.size() == 1)))
      widest = fields;
    return ++attempts == kAttempts;
  });
  return widest;
}

std::string ColumnList(const std::vector<std::string>& names) {
  constexpr size_t kMostShown = 30;
  std::vector<std::string> shown;
  for (size_t i = 0; i < std::min(kMostShown, names.size()); ++i)
    shown.push_back(Excerpt(names[i]));
  return absl::StrCat(
      absl::StrJoin(shown, ", "),
      names.size() > kMostShown ? absl::StrCat(" and ", names.size() - kMostShown, " more") : "");
}

TableReader::TableReader(const TextFile& file, const TableStart& start, bool start_is_header)
    : lines_(file), dialect_(start.dialect), width_(start.fields.size()) {
  if (dialect_.delimiter == '\t') dialect_.quoting = UsesQuoting(file, start);
  if (start_is_header) header_ = start.fields;
  SkipLines(lines_, start_is_header ? start.line : start.line - 1);
  skipped_.set_note(lines_.note());
}

bool TableReader::Next(std::vector<std::string>& fields) {
  const auto is_blank = [](const std::string& field) {
    return absl::StripAsciiWhitespace(field).empty();
  };
  blank_rows_ = empty_lines_ = 0;
  for (std::string line; NextLine(line);) {
    line_ = lines_.number() - std::ssize(ahead_);
    CsvRow row = SplitRow(line, dialect_, [this](std::string& next) { return NextLine(next); });
    if (row.unclosed) throw InputError("line ", line_, " opens a quote that is never closed");
    if (row.broken_quote) {
      throw InputError("line ", line_,
                       " has text after a closing quote; double the quotes inside a quoted field");
    }
    fields = std::move(row.fields);
    while (fields.size() > width_ && is_blank(fields.back())) fields.pop_back();
    if (std::ranges::all_of(fields, is_blank)) {
      ++(fields.size() > 1 || !is_blank(line) ? blank_rows_ : empty_lines_);
      continue;
    }
    // Files that were joined repeat their header, perhaps with its byte order mark.
    const auto plain = [](std::string_view field) {
      return absl::StripAsciiWhitespace(absl::StripPrefix(field, "\ufeff"));
    };
    if (!std::ranges::equal(fields, header_, {}, plain) && (!IsTotal(fields) || HasMoreRows()))
      return true;
    Skip(fields);
  }
  return false;
}

// Such a row has one word, and otherwise only numbers.
bool TableReader::IsTotal(const std::vector<std::string>& fields) const {
  int words = 0, numbers = 0;
  for (const std::string& field : fields) {
    const std::string_view text = absl::StripSuffix(absl::StripAsciiWhitespace(field), ":");
    if (double number = 0; absl::SimpleAtod(text, &number)) {
      ++numbers;
    } else if (absl::EqualsIgnoreCase(text, "total") || absl::EqualsIgnoreCase(text, "totals") ||
               absl::EqualsIgnoreCase(text, "grand total")) {
      ++words;
    } else if (!text.empty()) {
      return false;
    }
  }
  return words == 1 && numbers > 0;
}

bool TableReader::NextLine(std::string& line) {
  if (ahead_.empty()) return lines_.Next(line);
  line = std::move(ahead_.front());
  ahead_.pop_front();
  return true;
}

bool TableReader::HasMoreRows() {
  for (std::string line; lines_.Next(line);) {
    if (ahead_.emplace_back(line).find_first_not_of(" \t;|,") != std::string::npos) return true;
  }
  return false;
}

void TableReader::Skip(const std::vector<std::string>& fields) {
  skipped_.Add(line_, absl::StrJoin(fields, std::string_view(&dialect_.delimiter, 1)));
}

void TableReader::CheckWidth(const std::vector<std::string>& fields, size_t least) const {
  if (fields.size() < least || fields.size() > width_) {
    const std::string fix =
        fields.size() < least ? "fill in its cells, or remove it"
        : dialect_.delimiter == '\t'
            ? absl::StrCat(
                  "take the tabs out of its text, or drop the further fields with cut -f1-", width_)
            : "put a field that holds the delimiter in double quotes";
    throw InputError("line ", line_, " has ", fields.size(), " columns, and the table ", width_,
                     "; ", fix);
  }
}

}  // namespace lockstep
