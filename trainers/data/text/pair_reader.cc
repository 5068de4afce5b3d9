#include "trainers/data/text/pair_reader.h"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "models/io/json.h"
#include "trainers/data/hold_out.h"
#include "trainers/data/tables/columns.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/data/text/set_classes.h"
#include "trainers/data/text/text_rows.h"
#include "trainers/targets/class_list.h"

namespace lockstep {
namespace {

class PairCollector final : public RowSink {
 public:
  PairCollector(const PairFormat& format, const std::function<void(Pair)>& on_row)
      : format_(format), on_row_(on_row) {}

  void NoteColumns(const std::vector<std::string>& names, const std::vector<std::string>& values,
                   const std::optional<PairColumns>& found) override;
  void NoteClassNames(const std::vector<std::string>& names) override { class_names_ = names; }
  // A row with no text and no label, such as one of totals, is counted in `skipped`.
  void Add(TextRow& row, std::string_view place, SkippedLines& skipped) override;
  ScannedSet Finish(const SkippedLines& skipped);

 private:
  // These throw an InputError that continues the row's place.
  Label ParseNli(std::string_view text);
  double ParseClass(std::string_view text, const std::string& where);
  double ParseClasses(const TextRow& row, const std::string& where);

  // Returns the name that the file gives a class's number, or else the text itself.
  std::string_view ClassName(std::string_view text) const;
  // Returns the label's position among the set's distinct ones. `where` is its first use.
  double NumberOf(std::string_view label, const std::string& where);
  void MergeRepeatedRows();

  void ResolveNumbers();
  void ResolveTwoWay();

  const PairFormat& format_;
  const std::function<void(Pair)>& on_row_;
  PairSet set_;
  std::vector<double> labels_;
  std::vector<std::string> class_names_;
  std::array<std::vector<size_t>, 3> numbered_;  // The rows labelled 0, 1 and 2.
  std::map<std::string, size_t, std::less<>> class_numbers_;
  // The rest is for --multi_label.
  bool has_label_column_ = false;
  std::vector<std::string> class_columns_;
  bool lists_classes_ = false;       // Some row has a list, or more than one class.
  std::vector<size_t> text_hashes_;  // By row, until lists_classes_ is set.
};

void PairCollector::NoteColumns(const std::vector<std::string>& names,
                                const std::vector<std::string>& values,
                                const std::optional<PairColumns>& found) {
  const PairColumns& columns = found.value();
  has_label_column_ = columns.label.has_value();
  set_.has_groups |= columns.group.has_value();
  class_columns_.clear();
  for (const size_t column : columns.classes) class_columns_.push_back(names[column]);
  if (set_.reading.empty() || columns.label)
    set_.reading = DescribeColumns(names, columns, format_);
  if (values.empty()) return;
  if (set_.columns.empty()) set_.warnings = ColumnWarnings(names, values, columns, format_);
  for (const auto column : std::array<std::optional<size_t>, 4>{columns.premise, columns.hypothesis,
                                                                columns.label, columns.id}) {
    if (column) set_.columns.insert(ColumnKey(names[*column]));
  }
  if (!columns.classes.empty()) set_.columns.insert(ColumnKey(format_.columns.label));
}

void PairCollector::Add(TextRow& row, std::string_view place, SkippedLines& skipped) {
  std::string label(absl::StripAsciiWhitespace(row.label));
  if (row.has_no_text() && (label.empty() || label == kNullCell))
    return skipped.Add(row.line, TextOf(row.id));
  Pair pair(ToJson(row.id.IsNone() ? std::ssize(labels_) : row.id), OrBlankText(row.premise),
            row.hypothesis ? OrBlankText(*row.hypothesis) : "", Label::kNone);
  pair.group = GroupNamed(absl::StripAsciiWhitespace(row.group));
  const std::string where = absl::StrCat(place, row.line);
  const TargetKind kind = format_.scheme.kind;
  try {
    if (format_.scheme.has_one_class_a_row()) label = ParseOneClass(label);
  } catch (const InputError& error) {
    throw InputError(where, " has ", error.what());
  }
  try {
    if (kind == TargetKind::kNli) {
      pair.label = ParseNli(label);
    } else if (kind == TargetKind::kMultiLabel) {
      pair.target = ParseClasses(row, where);
    } else if (kind != TargetKind::kRegression) {
      pair.target = ParseClass(label, where);
    } else if (const std::optional<double> target = ParseNumber(label)) {
      pair.target = *target;
    } else {
      throw InputError(kRegressionAdvice);
    }
  } catch (const InputError& error) {
    if (kind == TargetKind::kMultiLabel) throw InputError(where, " has ", error.what());
    throw InputError(where, " has the label ", Excerpt(row.label), "; ", error.what());
  }
  labels_.push_back(pair.label_number());
  pair.set_label_number(NAN, /*is_nli=*/false);
  on_row_(std::move(pair));
}

ScannedSet PairCollector::Finish(const SkippedLines& skipped) {
  if (labels_.empty()) throw InputError("it has no rows");
  ResolveNumbers();
  if (!lists_classes_) MergeRepeatedRows();
  if (format_.scheme.kind == TargetKind::kNli) ResolveTwoWay();
  set_.skipped_lines = skipped.count();
  if (!skipped.Warning().empty()) set_.warnings.push_back(skipped.Warning());
  return {std::move(set_), std::move(labels_)};
}

Label PairCollector::ParseNli(std::string_view text) {
  if (const std::optional<Label> label = format_.scheme.Named(text)) {
    // SciTail's other label is "neutral".
    set_.two_way |= label == Label::kNotEntailment ||
                    (format_.scheme.words.empty() && PlainName(text) == "entails");
    return *label;
  }
  double number = -1;
  if (!absl::SimpleAtod(text, &number) || (number != 0 && number != 1 && number != 2)) {
    throw InputError(
        "use entailment, neutral, contradiction, not_entailment, 0, 1, 2, or - for none; or give "
        "your words for those in --label_map, your own classes in --labels, or --regression");
  }
  numbered_[static_cast<size_t>(number)].push_back(labels_.size());
  return Label::kNone;
}

std::string_view PairCollector::ClassName(std::string_view text) const {
  int64_t number = 0;
  if (class_names_.empty() || !absl::SimpleAtoi(text, &number)) return text;
  if (number >= std::ssize(class_names_))
    throw InputError("a number past the file's ", class_names_.size(), " named classes");
  return number < 0 ? std::string_view() : class_names_[number];
}

double PairCollector::NumberOf(std::string_view label, const std::string& where) {
  if (label.empty()) return NAN;
  auto found = class_numbers_.find(label);
  if (found == class_numbers_.end()) {
    found = class_numbers_.emplace(label, set_.classes.size()).first;
    set_.classes.emplace_back(label);
    set_.first_uses.push_back(where);
  }
  return static_cast<double>(found->second);
}

double PairCollector::ParseClass(std::string_view text, const std::string& where) {
  const double number = NumberOf(ClassName(text), where);
  if (set_.classes.size() <= kMostClasses) return number;
  throw InputError("that is more than the limit of ", kMostClasses,
                   " classes; check --label_column, or use --regression");
}

double PairCollector::ParseClasses(const TextRow& row, const std::string& where) {
  const std::string list = has_label_column_ ? ParseClassList(row.label, format_.scheme.separator)
                                             : ParseClassColumns(class_columns_, row.class_cells);
  std::vector<std::string> names = ClassesIn(list);
  for (std::string& name : names) name = std::string(ClassName(name));
  lists_classes_ |= names.size() > 1 || row.label.starts_with('[') || !class_columns_.empty();
  if (!lists_classes_) {
    text_hashes_.push_back(
        std::hash<std::string>()(absl::StrCat(row.premise, "\n", row.hypothesis.value_or(""))));
  }
  return list.empty() ? NAN : NumberOf(ClassList(names), where);
}

// A file with one class a row gives a text several by repeating it. The text's first row then takes
// them all, and the others keep their places with no label.
void PairCollector::MergeRepeatedRows() {
  std::unordered_map<size_t, size_t> first_rows;
  int64_t repeats = 0;
  for (size_t row = 0; row < text_hashes_.size(); ++row) {
    if (std::isnan(labels_[row])) continue;
    const auto [first, is_new] = first_rows.emplace(text_hashes_[row], row);
    if (is_new) continue;
    const auto own = static_cast<size_t>(std::exchange(labels_[row], NAN));
    double& merged = labels_[first->second];
    merged = NumberOf(JoinClassLists(set_.classes[static_cast<size_t>(merged)], set_.classes[own]),
                      std::string(set_.first_uses[own]));
    ++repeats;
  }
  if (repeats == 0) return;
  set_.warnings.push_back(absl::StrCat("repeats an earlier text in ", repeats,
                                       " rows, whose classes are added to that text's first row"));
}

// The file's own names come first. Without them, what a number means depends on whether there is
// a 2.
void PairCollector::ResolveNumbers() {
  if (std::ranges::all_of(numbered_, &std::vector<size_t>::empty)) return;
  const size_t needed = numbered_[2].empty() ? 2 : 3;
  std::vector<Label> order;
  if (std::ranges::all_of(class_names_, [&](const std::string& name) {
        return format_.scheme.IsLabelWord(name);
      })) {
    for (const std::string& name : class_names_) order.push_back(*format_.scheme.Named(name));
  }
  if (order.size() < needed && format_.label_order.size() >= needed) {
    order = format_.label_order;
    set_.uses_label_order = true;
  }
  if (order.size() < needed && !class_names_.empty()) {
    throw InputError("its classes are ", ColumnList(class_names_),
                     "; say what they mean with --label_order, such as c,n,e");
  }
  if (order.empty() && needed == 2) {
    throw InputError(
        "its labels are only 0 and 1, which may be two-way; give "
        "--label_order=entailment,not_entailment or --label_order=e,n,c");
  }
  if (order.empty()) order = {Label::kEntailment, Label::kNeutral, Label::kContradiction};
  set_.two_way |= order.size() == 2;
  for (size_t number = 0; number < needed; ++number) {
    for (const size_t row : numbered_[number]) labels_[row] = static_cast<double>(order[number]);
  }
}

// Some two-way sets call their other class "neutral".
void PairCollector::ResolveTwoWay() {
  const auto has = [&](Label label) {
    return std::ranges::count(labels_, static_cast<double>(label)) > 0;
  };
  if (!set_.two_way && has(Label::kNeutral) && !has(Label::kContradiction)) {
    set_.two_way = format_.label_order.size() == 2;
    set_.uses_label_order |= !format_.label_order.empty();
    if (format_.label_order.empty() && class_names_.empty()) {
      set_.warnings.emplace_back(
          "has no contradiction, and is taken as three-way; if its neutral means not_entailment, "
          "give --label_order=entailment,not_entailment");
    }
  }
  for (double& label : labels_) {
    if (set_.two_way && !std::isnan(label))
      label = static_cast<double>(Merged(static_cast<Label>(label)));
  }
}

}  // namespace

ScannedSet ScanPairs(const std::filesystem::path& path, const PairFormat& format,
                     const std::function<void(Pair)>& on_row) {
  PairCollector collector(format, on_row);
  ScannedSet scanned = WhileUsing(
      path.string(), [&] { return collector.Finish(ReadRows(path, format, collector)); });
  scanned.set.path = path;
  if (format.scheme.kind != TargetKind::kClasses || format.scheme.classes.empty()) return scanned;
  const std::vector<size_t> numbers = Renumber(scanned.set, format.scheme.classes);
  for (double& label : scanned.labels) {
    if (!std::isnan(label)) label = static_cast<double>(numbers[static_cast<size_t>(label)]);
  }
  return scanned;
}

PairSet ReadPairs(const std::filesystem::path& path, const PairFormat& format) {
  std::vector<Pair> rows;
  auto [set, labels] = ScanPairs(path, format, [&](Pair row) { rows.push_back(std::move(row)); });
  for (size_t i = 0; i < rows.size(); ++i)
    rows[i].set_label_number(labels[i], format.scheme.kind == TargetKind::kNli);
  set.rows = std::move(rows);
  return std::move(set);
}

void RequireGroups(const PairSet& set, const PairFormat& format) {
  if (format.columns.group.empty() || set.has_groups) return;
  throw InputError(set.path, " has no column ", Excerpt(format.columns.group),
                   " for --group_column; give a column's name, or its number from 0");
}

}  // namespace lockstep
