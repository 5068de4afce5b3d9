#include "trainers/data/image/label_list.h"

#include <algorithm>
#include <map>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "distributed/base/input_error.h"
#include "trainers/data/image/image_folder.h"
#include "trainers/data/table_reader.h"
namespace lockstep {
namespace {

namespace fs = std::filesystem;
using Row = std::vector<std::string>;

constexpr size_t kRowsToLocateBy = 20;

// The first of `names` that the header has, whatever its case and separators.
std::optional<size_t> FindColumn(const Row& header, std::initializer_list<std::string_view> names) {
  const auto plain = [](const std::string& name) {
    return absl::StrReplaceAll(absl::AsciiStrToLower(name),
                               {{" ", ""}, {"_", ""}, {"-", ""}, {"#", ""}});
  };
  for (const std::string_view name : names) {
    if (std::ranges::count(header, name, plain) > 1)
      throw InputError("it has two columns named ", name);
    if (const auto found = std::ranges::find(header, name, plain); found != header.end())
      return found - header.begin();
  }
  return std::nullopt;
}

std::optional<size_t> PathColumn(const Row& header) {
  return FindColumn(header, {"path", "filepath", "filepaths", "imagepath", "imgpath", "filename",
                             "file", "image", "imagename", "img", "imageid", "id"});
}

// "a b/c.jpg 7" gives the path and the label.
Row SplitAtSpace(const std::string& line) {
  for (size_t space = line.rfind(' ');
       !IsImageName(line) && space != std::string::npos && space > 0;
       space = line.rfind(' ', space - 1)) {
    if (IsImageName(std::string_view(line).substr(0, space)))
      return {line.substr(0, space), line.substr(space + 1)};
  }
  return {line};
}

bool NamesAnImage(const Row& row) {
  return std::ranges::any_of(row.size() == 1 ? SplitAtSpace(row[0]) : row, IsImageName);
}

struct Entry {
  std::string path, label, split;
  int64_t line;
};

struct Columns {
  size_t path = 0;
  std::optional<size_t> label, split;
};

// `header` is empty if there is none.
Columns ChooseColumns(const Row& header, const Row& first) {
  Columns columns{.label = FindColumn(header, {"label", "labels", "class", "classname", "category",
                                               "target", "classid", "y"}),
                  .split = FindColumn(header, {"split"})};
  const auto image = std::ranges::find_if(first, IsImageName);
  columns.path = image != first.end() ? image - first.begin() : PathColumn(header).value_or(0);
  if (columns.label) return columns;
  std::vector<size_t> others;
  const std::optional<size_t> numbering = FindColumn(header, {"", "index", "id"});
  for (size_t i = 0; i < std::max(header.size(), first.size()); ++i) {
    if (i != columns.path && i != numbering && i != columns.split) others.push_back(i);
  }
  if (others.size() > 1)
    throw InputError("any of ", others.size(),
                     " columns could be the label; name one 'label' in a header");
  if (!others.empty()) columns.label = others[0];
  return columns;
}

std::vector<Entry> ReadEntries(const fs::path& file) {
  const auto start = FindTableStart(
      file, [](const Row& row) { return NamesAnImage(row) || PathColumn(row).has_value(); });
  if (!start)
    throw InputError("no line names an image file, and none is a header with a 'path' column");
  const Row header = NamesAnImage(start->fields) ? Row() : start->fields;
  TableReader table(file, *start, !header.empty());
  std::optional<Columns> columns;
  std::vector<Entry> entries;
  for (Row row; table.Next(row);) {
    for (std::string& field : row) absl::StripAsciiWhitespace(&field);
    if (row == header || (row[0].starts_with('#') && !NamesAnImage(row)) ||
        row[0].starts_with("# "))
      continue;
    table.CheckWidth(row, 1);
    if (start->fields.size() == 1) row = SplitAtSpace(row[0]);
    if (!columns) columns = ChooseColumns(header, row);
    const auto field = [&](std::optional<size_t> column) {
      return column && *column < row.size() ? std::string(absl::StripAsciiWhitespace(row[*column]))
                                            : "";
    };
    const Entry entry{field(columns->path), field(columns->label),
                      absl::AsciiStrToLower(field(columns->split)), table.line()};
    if (entry.path.empty()) throw InputError("line ", entry.line, " has no path");
    if (!columns->label && header.empty() && row.size() > 1)
      throw InputError("line ", entry.line, " has a label, and the first has none");
    entries.push_back(entry);
  }
  if (entries.empty()) throw InputError("it has no rows below its header");
  return entries;
}

// Lists name files from their own folder or from one beside them, and some leave out the extension.
// Completes the entries, and returns that folder.
fs::path Locate(const fs::path& root, const fs::path& file, std::vector<Entry>& entries) {
  for (Entry& entry : entries) {
    if (entry.path.find('/') == std::string::npos) std::ranges::replace(entry.path, '\\', '/');
  }
  const fs::path beside = file.parent_path();
  const auto some = std::span(entries).first(std::min(kRowsToLocateBy, entries.size()));
  for (const fs::path& folder :
       {beside, beside / file.stem(), beside / "images", beside / "train"}) {
    for (const std::string extension : {"", ".jpg", ".jpeg", ".JPEG", ".png", ".tif"}) {
      const auto exists = [&](const Entry& entry) {
        std::error_code error;
        return fs::is_regular_file(root / folder / (entry.path + extension), error);
      };
      if (std::ranges::none_of(some, exists)) continue;
      for (Entry& entry : entries) {
        if (!IsImageName(entry.path + extension) && !exists(entry))
          throw InputError("line ", entry.line, " has '", entry.path, "', which is no image file");
        entry.path += extension;
      }
      return folder;
    }
  }
  throw InputError(
      "line ", entries[0].line, " names ", (root / beside / entries[0].path).string(),
      ", which does not exist; give paths from the list's own folder, or absolute ones");
}

Catalog CatalogOf(const std::vector<Entry>& entries, const fs::path& folder) {
  Catalog catalog{folder};
  std::vector<std::string> labels;
  const bool labelled =
      std::ranges::any_of(entries, [](const Entry& entry) { return !entry.label.empty(); });
  for (const Entry& entry : entries) {
    if (labelled && (entry.label.empty() || entry.label == "-1"))
      throw InputError("line ", entry.line, " has no label; give it one, or remove it");
    catalog.names.push_back(entry.path);
    if (labelled) labels.push_back(entry.label);
  }
  catalog.SetLabels(labels);
  return catalog;
}

}  // namespace

LabelList ReadLabelList(const fs::path& root, const std::string& file, Witnesses& witnesses,
                        std::vector<std::string>& warnings) {
  witnesses.Add(root / file);
  LabelList list = WhileUsing((root / file).string(), [&]() -> LabelList {
    std::vector<Entry> entries = ReadEntries(root / file);
    const fs::path folder = Locate(root, file, entries);
    std::map<std::string, std::vector<Entry>> splits;
    for (const Entry& entry : entries) {
      const std::string split = entry.split.empty() || entry.split.starts_with("train") ? "train"
                                : entry.split.starts_with("val") ? "val"
                                                                 : entry.split;
      if (split != "train" && split != "val" && split != "test")
        throw InputError("line ", entry.line, " has the split '", split,
                         "'; use train, val or test");
      splits[split].push_back(entry);
    }
    if (splits.size() == 1) return {CatalogOf(entries, folder)};
    return {CatalogOf(splits["train"], folder),
            CatalogOf(splits[splits.contains("val") ? "val" : "test"], folder)};
  });
  std::map<std::string, std::string> spellings;
  for (const std::string& name : list.train.classes) {
    const auto [other, is_new] = spellings.emplace(absl::AsciiStrToLower(name), name);
    if (!is_new)
      warnings.push_back(absl::StrCat((root / file).string(), " has both '", other->second,
                                      "' and '", name, "', which count as two classes"));
  }
  return list;
}

}  // namespace lockstep
