#include "trainers/data/image/datasets/list_rows.h"

#include <algorithm>
#include <optional>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "models/io/json.h"
#include "trainers/data/image/datasets/image_folder.h"
#include "trainers/data/tables/columns.h"
#include "trainers/data/tables/nested_keys.h"
#include "trainers/data/tables/open_records.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/targets/class_list.h"

namespace lockstep {
namespace {

using Row = std::vector<std::string>;

std::optional<size_t> PathColumn(const Row& header) {
  return FindColumn(header, {"path", "filepath", "filepaths", "imagepath", "imgpath", "filename",
                             "file", "image", "imagename", "img", "imageid", "idcode", "fname",
                             "imagefile", "imgname", "imgid", "id"});
}

std::optional<size_t> LabelColumn(const Row& header) {
  return FindColumn(
      header, {"label", "labels", "class", "classname", "category", "target", "classid", "y"});
}

std::optional<size_t> SplitColumn(const Row& header) {
  return FindColumn(header, {"split", "subset", "set", "dataset", "partition"});
}

// "a b/c.jpg 7" gives the path and the label.
Row SplitAtSpace(const std::string& line) {
  for (size_t space = line.rfind(' ');
       !LooksLikeImage(line) && space != std::string::npos && space > 0;
       space = line.rfind(' ', space - 1)) {
    if (LooksLikeImage(std::string_view(line).substr(0, space)))
      return {line.substr(0, space), line.substr(space + 1)};
  }
  return {line};
}

bool NamesAnImage(const Row& row) {
  return std::ranges::any_of(row.size() == 1 ? SplitAtSpace(row[0]) : row, LooksLikeImage);
}

bool IsComment(const Row& row) {
  return row[0].starts_with('#') && (row[0].starts_with("# ") || !NamesAnImage(row));
}

struct Start {
  TableStart table;
  bool is_header = false;
};

// A line with two kinds of delimiter is split at the one that leaves the image's name free of both.
std::optional<TableStart> FindFirstRow(const TextFile& file) {
  const auto is_row = [](const Row& row) { return NamesAnImage(row) && !IsComment(row); };
  const std::optional<TableStart> any = FindTableStart(file, is_row);
  const std::optional<TableStart> clean = FindTableStart(file, [&](const Row& row) {
    return is_row(row) && std::ranges::any_of(row, [](const std::string& field) {
             return LooksLikeImage(field) && field.find_first_of(",;|\t") == std::string::npos;
           });
  });
  return any && clean && clean->line == any->line ? clean : any;
}

// A header is looked for first, since a title above it may mention an image.
std::optional<Start> FindStart(const TextFile& file, const ListOptions& options) {
  const auto names = [](const Row& row, const std::string& given) {
    return !ColumnNumber(given) && GivenColumn(given, row, row.size());
  };
  const auto first_row = FindFirstRow(file);
  const auto header = FindTableStart(file, [&](const Row& row) {
    if (options.header == false || NamesAnImage(row) ||
        (first_row && row.size() == 1 && first_row->fields.size() > 1))
      return false;
    return PathColumn(row) || names(row, options.path_column) || names(row, options.label_column) ||
           (row.size() > 1 && (LabelColumn(row) || SplitColumn(row)));
  });
  if (header) return Start{*header, /*is_header=*/true};
  const bool has_header = options.header.value_or(false);
  if (first_row && !has_header) return Start{*first_row};
  const std::optional<size_t> number = ColumnNumber(options.path_column);
  if (!number && !has_header) return std::nullopt;
  const auto wide = FindStartByShape(file, number ? std::max<size_t>(2, *number + 1) : 1);
  return wide ? std::optional(Start{*wide, has_header}) : std::nullopt;
}

// Turns the fields of each row into a ListRow.
class Columns {
 public:
  // `header` is empty if there is none.
  Columns(const Row& header, const Row& first, const ListOptions& options,
          std::string& label_problem)
      : header_(header),
        scheme_(options.scheme),
        problem_(label_problem),
        split_(SplitColumn(header)),
        is_valid_(FindColumn(header, {"isvalid"})),
        group_(GivenColumn(options.group_column, header, std::max(header.size(), first.size()))) {
    // A column with a name such as "set" or "subset" is the split only if its first value names
    // one.
    if (split_ && !FindColumn(header, {"split"}) &&
        (*split_ >= first.size() || !SplitIn(first[*split_])))
      split_.reset();
    const size_t width = std::max(header.size(), first.size());
    const std::string shown = ColumnList(header.empty() ? first : header);
    const auto image = std::ranges::find_if(first, LooksLikeImage);
    const std::optional<size_t> given_path = GivenColumn(options.path_column, header, width);
    if (!given_path && !options.path_column.empty())
      throw InputError("it has no column ", Excerpt(options.path_column),
                       " for --path_column among ", shown);
    path_ = given_path.value_or(image != first.end() ? image - first.begin()
                                                     : PathColumn(header).value_or(0));

    const auto given = [&](const std::string& name) {
      const std::optional<size_t> column = GivenColumn(name, header, width);
      // A test set's list may have only paths.
      if (column || width == 1 || options.label_column_is_saved) return column;
      throw InputError("it has no column ", Excerpt(name), " for --label_column among ", shown,
                       name.find(',') != std::string::npos ? kMultiLabelAdvice : "");
    };
    if (const Row names = scheme_.ClassColumns(options.label_column); !names.empty()) {
      for (const std::string& name : names) {
        if (const std::optional<size_t> column = given(name)) others_.push_back(*column);
      }
      if (others_.size() < names.size()) others_.clear();
      names_ = std::ranges::none_of(names, IsNumber) || header.empty() ? names : NamesOf(others_);
      return;
    }
    if (!options.label_column.empty()) label_ = given(options.label_column);
    if (label_ || (!options.label_column.empty() && !options.label_column_is_saved)) return;
    label_ = LabelColumn(header);
    if (label_) return;
    const std::optional<size_t> numbering = FindColumn(header, {"", "index", "id"});
    for (size_t i = 0; i < width; ++i) {
      if (i != path_ && i != numbering && i != split_ && i != is_valid_ && i != group_)
        others_.push_back(i);
    }
    // Tiny-ImageNet gives a class and then the four numbers of a box.
    const bool has_box = header.empty() && others_.size() == 5 && !IsNumber(first[others_[0]]) &&
                         std::all_of(others_.begin() + 1, others_.end(),
                                     [&](size_t i) { return IsNumber(first[i]); });
    if (others_.size() == 1 || has_box) label_ = others_[0];
    if (label_ || options.label_column_is_saved) others_.clear();
    if (!header.empty()) names_ = NamesOf(others_);
    ambiguous_ =
        absl::StrCat("any of ", others_.size(), " columns could be the label; choose among ", shown,
                     " with --label_column, by name or by number from 0");
  }

  size_t path() const { return path_; }
  bool has_groups() const { return group_.has_value(); }

  std::string Reading() const {
    return absl::StrCat(
        "the path from ", DescribeColumn(header_, path_),
        label_ ? ", the label from " + DescribeColumn(header_, *label_) : "",
        others_.empty() ? "" : absl::StrCat(", the labels from ", others_.size(), " columns"),
        group_ ? ", the group from " + DescribeColumn(header_, *group_) : "",
        split_ || is_valid_
            ? ", the split from " + DescribeColumn(header_, split_.value_or(is_valid_.value_or(0)))
            : "");
  }

  ListRow Read(const Row& row, int64_t line) {
    const auto field = [&](std::optional<size_t> column) {
      return column && *column < row.size() ? std::string(absl::StripAsciiWhitespace(row[*column]))
                                            : "";
    };
    ListRow entry{field(path_), field(label_), field(split_), line, field(group_)};
    if (scheme_.kind == TargetKind::kMultiLabel) {
      Row cells;
      for (const size_t column : others_) cells.push_back(field(column));
      entry.label = Classes(entry.label, cells, line);
    } else if (!others_.empty()) {
      entry.label = OneHotClass(row, line);
    } else if (scheme_.has_one_class_a_row()) {
      try {
        entry.label = ParseOneClass(entry.label);
      } catch (const InputError& error) {
        Note(absl::StrCat("line ", line, " has ", error.what()));
      }
    }
    if (bool is_valid = false; is_valid_ && !split_) {
      const std::string text = field(is_valid_);
      entry.split = !absl::SimpleAtob(text, &is_valid) ? text : is_valid ? "val" : "train";
    }
    if (entry.path.empty()) throw InputError("line ", line, " has no path");
    if (!label_ && others_.empty() && header_.empty() && row.size() > 1)
      Note(absl::StrCat("line ", line, " has a label, and the first has none"));
    return entry;
  }

 private:
  Row NamesOf(const std::vector<size_t>& columns) const {
    Row names;
    for (const size_t column : columns)
      names.push_back(column < header_.size() ? header_[column] : "");
    return names;
  }

  // Returns the ClassList that the label's cell gives, or else the cells of `others_`.
  std::string Classes(const std::string& cell, const Row& cells, int64_t line) {
    if (!label_ && names_.size() != cells.size() && !cells.empty()) {
      Note(ambiguous_);
      return "";
    }
    try {
      return label_ ? ParseClassList(cell, scheme_.separator) : ParseClassColumns(names_, cells);
    } catch (const InputError& error) {
      Note(absl::StrCat("line ", line, " has ", error.what(),
                        label_ || ambiguous_.empty()
                            ? ""
                            : ". Name the classes' columns, as in --label_column=A,B,C"));
      return "";
    }
  }

  // With several columns of 0 and 1, the class is the name of the one that has the 1.
  std::string OneHotClass(const Row& row, int64_t line) {
    Row marked;
    for (const size_t column : others_) {
      const int32_t value =
          column < std::min(row.size(), header_.size()) ? ClassNumber(row[column]) : -1;
      if ((value != 0 && value != 1) || !scheme_.has_own_classes()) Note(ambiguous_);
      if (value == 1) marked.push_back(header_[column]);
    }
    if (marked.size() == 1) return marked[0];
    Note(absl::StrCat(
        "its columns look one-hot, but line ", line, " has a 1 in ", marked.size(),
        " of them; give each image one class, or choose one column with --label_column",
        kMultiLabelAdvice));
    return "";
  }

  void Note(const std::string& problem) {
    if (problem_.empty()) problem_ = problem;
  }

  Row header_;
  LabelScheme scheme_;
  std::string& problem_;
  size_t path_ = 0;
  std::optional<size_t> label_, split_;
  std::optional<size_t> is_valid_;  // fastai marks its split with this column.
  std::optional<size_t> group_;
  std::vector<size_t> others_;  // Any of these could hold the label.
  Row names_;                   // Under --multi_label, each of those is for the class of this name.
  std::string ambiguous_;
};

ListRows ReadRecords(Records& flat, const ListOptions& options) {
  NestedKeys records(flat, {options.path_column, options.label_column, options.group_column});
  const bool takes_lists = options.scheme.kind == TargetKind::kMultiLabel;
  ListRows list;
  std::optional<Columns> columns;

  while (records.Next()) {
    Row row;
    for (size_t i = 0; i < records.keys().size(); ++i) {
      const Value cell = records.Named(i);
      row.push_back(cell.IsNone() && takes_lists ? kNullCell : TextOf(cell));
    }
    if (records.has_new_keys()) columns.emplace(records.keys(), row, options, list.label_problem);
    // This refuses a list or an object for the path.
    if (!row.empty()) row[columns->path()] = records.Text(columns->path());
    list.rows.push_back(columns->Read(row, records.line()));
  }
  list.skipped = flat.skipped();
  if (!columns) return list;
  list.reading = columns->Reading();
  list.has_groups = columns->has_groups();
  return list;
}

ListRows ReadTable(const TextFile& file, const ListOptions& options) {
  std::optional<Start> start = FindStart(file, options);
  if (!start) {
    throw InputError(
        "no line names an image file, and no header names a column of paths among ",
        ColumnList(LikelyHeader(file)),
        options.path_column.empty()
            ? "; name it with --path_column"
            : "; put a tab or a comma between the fields, and check the column's name");
  }
  const Row header = start->is_header ? start->table.fields : Row();
  const bool one_field = start->table.fields.size() == 1;
  // After a path and a space, the rest of the line is the label, with any commas.
  if (one_field && header.empty() && SplitAtSpace(start->table.fields[0]).size() > 1)
    start->table.dialect.delimiter = '\0';
  ListRows list;
  TableReader table(file, start->table, start->is_header);
  std::optional<Columns> columns;
  for (Row row; table.Next(row);) {
    for (std::string& field : row) absl::StripAsciiWhitespace(&field);
    // In a table of ids, "#12" may be one.
    if (IsComment(row) &&
        (row[0].starts_with("# ") || row.size() == 1 || row.size() != header.size())) {
      table.Skip(row);
      continue;
    }
    table.CheckWidth(row, 1);
    if (one_field) row = SplitAtSpace(row[0]);
    if (!columns) columns.emplace(header, row, options, list.label_problem);
    list.rows.push_back(columns->Read(row, table.line()));
  }
  if (!columns) return list;
  list.reading = columns->Reading();
  list.has_groups = columns->has_groups();

  // A line above the table could be a row whose image has a faulty name, if it ends as others do.
  std::set<std::string> labels;
  for (size_t i = 0; i < list.rows.size() && !start->table.above.empty(); ++i)
    labels.insert(list.rows[i].label);
  const bool has_ids = !LooksLikeImage(list.rows[0].path);
  const auto could_be_row = [&](const Row& row) {
    if (row.size() != start->table.fields.size()) return NamesAnImage(row) && row.size() > 1;
    if (has_ids || NamesAnImage(row))
      return has_ids ? row[std::min(columns->path(), row.size() - 1)].find(' ') == std::string::npos
                     : true;
    if (row.size() > 1 && row[0] == "0" && row[1] == "1")
      return false;  // pandas numbers its columns.
    const Row words = one_field ? Row{row[0].substr(row[0].rfind(' ') + 1)} : row;
    return std::ranges::any_of(
        words, [&](const std::string& word) { return !word.empty() && labels.contains(word); });
  };
  SkipTitles(start->table, could_be_row, table.skipped());
  list.skipped = table.skipped();
  return list;
}

}  // namespace

bool IsLabelList(const std::filesystem::path& file, const ListOptions& options) {
  return WhileUsing(file.string(), [&] {
    return file.extension() == ".jsonl" || file.extension() == ".parquet" ||
           FindStart({file, options.encoding}, options).has_value();
  });
}

ListRows ReadListRows(const std::filesystem::path& file, const ListOptions& options) {
  const TextFile text(file, options.encoding);
  const std::unique_ptr<Records> records = OpenRecords(text);
  ListRows list = records ? ReadRecords(*records, options) : ReadTable(text, options);
  if (list.rows.empty()) throw InputError("it has no rows below its header");
  return list;
}

}  // namespace lockstep
