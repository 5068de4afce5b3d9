#include "trainers/data/text/pair_reader.h"

#include <algorithm>
#include <array>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "models/io/json.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/data/text/text_rows.h"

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
  double ParseClass(std::string_view text, std::string_view place, int64_t line);

  void ResolveNumbers();
  void ResolveTwoWay();

  const PairFormat& format_;
  const std::function<void(Pair)>& on_row_;
  PairSet set_;
  std::vector<double> labels_;
  std::vector<std::string> class_names_;
  std::array<std::vector<size_t>, 3> numbered_;  // The rows labelled 0, 1 and 2.
  std::map<std::string, size_t, std::less<>> class_numbers_;
};

void PairCollector::NoteColumns(const std::vector<std::string>& names,
                                const std::vector<std::string>& values,
                                const std::optional<PairColumns>& found) {
  if (values.empty()) return;
  const PairColumns& columns = found.value();
  if (set_.columns.empty()) set_.warnings = ColumnWarnings(names, values, columns, format_);
  for (const auto column : std::array<std::optional<size_t>, 4>{columns.premise, columns.hypothesis,
                                                                columns.label, columns.id}) {
    if (column) set_.columns.insert(PlainName(names[*column]));
  }
}

void PairCollector::Add(TextRow& row, std::string_view place, SkippedLines& skipped) {
  const std::string_view label = absl::StripAsciiWhitespace(row.label);
  if (row.has_no_text() && label.empty())
    return skipped.Add(row.line, row.id.If<std::string>() != nullptr ? row.id.AsString() : "");
  Pair pair(ToJson(row.id.IsNone() ? std::ssize(labels_) : row.id), OrBlankText(row.premise),
            row.hypothesis ? OrBlankText(*row.hypothesis) : "", Label::kNone);
  try {
    if (format_.scheme.kind == TargetKind::kNli) {
      pair.label = ParseNli(label);
    } else if (format_.scheme.kind == TargetKind::kClasses) {
      pair.target = ParseClass(label, place, row.line);
    } else if (const std::optional<double> target = ParseNumber(label)) {
      pair.target = *target;
    } else {
      throw InputError(
          "--regression needs a number with a decimal point, such as 3.5; or name another "
          "--label_column");
    }
  } catch (const InputError& error) {
    throw InputError(place, row.line, " has the label ", Excerpt(row.label), "; ", error.what());
  }
  labels_.push_back(pair.label_number());
  pair.set_label_number(NAN, /*is_nli=*/false);
  on_row_(std::move(pair));
}

ScannedSet PairCollector::Finish(const SkippedLines& skipped) {
  if (labels_.empty()) throw InputError("it has no rows");
  ResolveNumbers();
  if (format_.scheme.kind == TargetKind::kNli) ResolveTwoWay();
  set_.skipped_lines = skipped.count();
  if (skipped.count() > 0) set_.warnings.push_back(skipped.Warning());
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

double PairCollector::ParseClass(std::string_view text, std::string_view place, int64_t line) {
  if (int64_t number = 0; !class_names_.empty() && absl::SimpleAtoi(text, &number)) {
    if (number >= std::ssize(class_names_))
      throw InputError("the file names only ", class_names_.size(), " classes");
    text = number < 0 ? std::string_view() : class_names_[number];
  }
  if (text.empty()) return NAN;
  auto found = class_numbers_.find(text);
  if (found == class_numbers_.end()) {
    if (set_.classes.size() == kMostClasses)
      throw InputError("that is more than the limit of ", kMostClasses,
                       " classes; name another --label_column, or use --regression");
    found = class_numbers_.emplace(text, set_.classes.size()).first;
    set_.classes.emplace_back(text);
    set_.first_uses.push_back(absl::StrCat(place, line));
  }
  return static_cast<double>(found->second);
}

// The file's own names come first. Without them, what a number means depends on whether there is
// a 2.
void PairCollector::ResolveNumbers() {
  if (std::ranges::all_of(numbered_, &std::vector<size_t>::empty)) return;
  const size_t needed = numbered_[2].empty() ? 2 : 3;
  std::vector<Label> order;
  if (std::ranges::all_of(class_names_, [&](const std::string& name) {
        return format_.scheme.Named(name).value_or(Label::kNone) != Label::kNone;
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
  if (format.scheme.classes.empty()) return scanned;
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

}  // namespace lockstep
