#include "trainers/data/tables/workbook.h"

#include <cmath>
#include <ctime>
#include <filesystem>
#include <iomanip>
#include <regex>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "trainers/data/tables/xml_part.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostBytes = size_t{1} << 30;
constexpr size_t kMostRows = 1 << 20, kMostColumns = 1 << 14;  // These are Excel's own limits.
constexpr char kDamaged[] = "the workbook is damaged; save it again, or as CSV";

size_t Below(size_t limit, const std::string& text) {
  size_t number = 0;
  if (!absl::SimpleAtoi(text, &number) || number >= limit) throw InputError(kDamaged);
  return number;
}

// Excel writes a control character as in "_x000D_".
std::string Unescaped(std::string text) {
  for (size_t at = 0; (at = text.find("_x00", at)) != std::string::npos; ++at) {
    int code = 0;
    if (at + 7 <= text.size() && text[at + 6] == '_' &&
        absl::SimpleHexAtoi(text.substr(at + 4, 2), &code) && code < 0x80)
      text.replace(at, 7, 1, static_cast<char>(code));
  }
  return text;
}

// Returns whether each style of a cell shows a number as a date.
std::vector<bool> DateStyles(const fs::path& path) {
  static const std::regex kLiterals(R"("[^"]*"|\[[^\]]*\]|\\.)");
  std::set<std::string> formats = {"14", "15", "16", "17", "22"};
  std::vector<bool> styles;
  bool in_cells = false;
  for (XmlPart xml(path, "xl/styles.xml"); xml.Next() && !xml.Ends("cellXfs");) {
    if (xml.Starts("numFmt") &&
        std::regex_replace(xml.Attribute("formatCode").substr(0, 255), kLiterals, "")
                .find_first_of("dDyY") != std::string::npos)
      formats.insert(xml.Attribute("numFmtId"));
    in_cells |= xml.Starts("cellXfs");
    if (in_cells && xml.Starts("xf")) styles.push_back(formats.contains(xml.Attribute("numFmtId")));
  }
  return styles;
}

class SheetReader {
 public:
  SheetReader(const fs::path& path, bool counts_from_1904)
      : dates_(DateStyles(path)), days_to_1970_(counts_from_1904 ? 24107 : 25569) {
    for (XmlPart xml(path, "xl/sharedStrings.xml"); xml.Next();) {
      if (xml.Starts("si")) shared_.emplace_back();
      if (!shared_.empty()) AppendText(xml, shared_.back());
    }
  }

  void Read(XmlPart& xml) {
    while (xml.Next()) {
      if (xml.Starts("row")) {
        const std::string number = xml.Attribute("r");
        rows_.resize(std::max(rows_.size() + 1, number.empty() ? 0 : Below(kMostRows + 1, number)));
        column_ = 0;
      } else if (xml.Starts("c")) {
        cell_ = {xml.Attribute("r"), xml.Attribute("t"), xml.Attribute("s")};
        size_t column = 0;
        for (const char letter : cell_.name.substr(0, cell_.name.find_first_of("0123456789")))
          column = 26 * column + (letter - 'A' + 1);
        column_ = column > 0 ? column : column_ + 1;
      } else if (xml.Ends("c")) {
        Keep(Shown());
      } else {
        cell_.is_formula |= xml.Starts("f");
        if (xml.Starts("v")) cell_.value = xml.Text();
        AppendText(xml, cell_.value);
      }
    }
  }

  std::string Csv() {
    while (!rows_.empty() && rows_.back().empty()) rows_.pop_back();
    Count(rows_.size() * width_);
    std::string csv;
    for (const std::vector<std::string>& row : rows_) {
      for (size_t i = 0; i < width_; ++i) {
        if (i < row.size() && !row[i].empty())
          absl::StrAppend(&csv, "\"", absl::StrReplaceAll(row[i], {{"\"", "\"\""}}), "\"");
        csv += i + 1 < width_ ? ',' : '\n';
      }
    }
    return csv;
  }

 private:
  struct Cell {
    std::string name, type, style, value;
    bool is_formula = false;
  };

  void Count(size_t bytes) {
    if ((bytes_ += bytes) > kMostBytes)
      throw InputError("the workbook holds more than the limit of ", kMostBytes >> 20,
                       " MB; save it as CSV");
  }

  // A Japanese text may be followed by its pronunciation, which is not part of it.
  void AppendText(XmlPart& xml, std::string& text) {
    in_pronunciation_ = xml.Starts("rPh") || (in_pronunciation_ && !xml.Ends("rPh"));
    if (!xml.Starts("t") || in_pronunciation_) return;
    const std::string part = Unescaped(xml.Text());
    Count(part.size());
    text += part;
  }

  std::string Shown() const {
    const auto& [name, type, style, value, is_formula] = cell_;
    if (is_formula && value.empty() && type != "str")
      throw InputError("the formula in ", name,
                       " has not been computed; open the file in a spreadsheet, and save it");
    if (value.empty()) return "";
    if (type == "s") return shared_[Below(shared_.size(), value)];
    if (type == "b") return value == "1" ? "TRUE" : "FALSE";
    double number = 0;
    if ((!type.empty() && type != "n") || !absl::SimpleAtod(value, &number)) return value;

    const size_t format = style.empty() ? 0 : Below(SIZE_MAX, style);
    if (format >= dates_.size() || !dates_[format] || !(std::abs(number) < 3e6))
      return value.find_first_of(".eE") == std::string::npos ? value
                                                             : absl::StrFormat("%.15g", number);
    const std::time_t seconds = std::llround((number - days_to_1970_) * 86400);
    std::tm time{};
    gmtime_r(&seconds, &time);
    return (std::ostringstream() << std::put_time(&time, seconds % 86400 == 0 ? "%F" : "%F %T"))
        .str();
  }

  void Keep(std::string text) {
    if (text.empty()) return;
    if (rows_.empty() || column_ == 0 || column_ > kMostColumns) throw InputError(kDamaged);
    std::vector<std::string>& row = rows_.back();
    Count(text.size() + (std::max(column_, row.size()) - row.size()) * sizeof(std::string));
    row.resize(std::max(column_, row.size()));
    row[column_ - 1] = std::move(text);
    width_ = std::max(width_, column_);
  }

  std::vector<bool> dates_;
  int days_to_1970_;
  std::vector<std::string> shared_;
  std::vector<std::vector<std::string>> rows_;
  Cell cell_;
  size_t column_ = 0;  // It counts from 1.
  size_t width_ = 0;
  size_t bytes_ = 0;
  bool in_pronunciation_ = false;
};

}  // namespace

Sheet ReadWorkbook(const fs::path& path) {
  std::vector<std::string> names;
  std::string first, part;
  bool counts_from_1904 = false;
  for (XmlPart xml(path, "xl/workbook.xml"); xml.Next();) {
    if (xml.Starts("workbookPr") && !absl::SimpleAtob(xml.Attribute("date1904"), &counts_from_1904))
      counts_from_1904 = false;
    if (!xml.Starts("sheet") || absl::EndsWithIgnoreCase(xml.Attribute("state"), "hidden"))
      continue;
    names.push_back(Excerpt(xml.Attribute("name")));
    if (first.empty()) first = xml.Attribute("id");
  }
  for (XmlPart xml(path, "xl/_rels/workbook.xml.rels"); xml.Next();) {
    if (xml.Starts("Relationship") && xml.Attribute("Id") == first)
      part = (fs::path("/xl") / xml.Attribute("Target")).lexically_normal().relative_path();
  }
  if (names.empty() || part.empty()) throw InputError(kDamaged);

  SheetReader reader(path, counts_from_1904);
  XmlPart xml(path, part);
  reader.Read(xml);
  if (names.size() == 1) return {reader.Csv()};
  return {reader.Csv(),
          absl::StrCat("has ", names.size(), " sheets, and only ", names[0], " is read, not ",
                       absl::StrJoin(names.begin() + 1, names.end(), " or "))};
}

}  // namespace lockstep
