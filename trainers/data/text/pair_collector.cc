#include "trainers/data/text/pair_collector.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "models/io/json.h"
#include "models/text/tokenizer/unicode.h"
#include "trainers/data/tables/table_reader.h"

namespace lockstep {
namespace {

bool IsBlank(std::string_view text) { return absl::StripAsciiWhitespace(text).empty(); }

}  // namespace

void PairCollector::NoteColumns(const std::vector<std::string>& names,
                                const std::vector<std::string>& values,
                                const PairColumns& columns) {
  if (set_.columns.empty()) set_.warnings = ColumnWarnings(names, values, columns, format_.columns);
  for (const auto column : std::array<std::optional<size_t>, 4>{columns.premise, columns.hypothesis,
                                                                columns.label, columns.id}) {
    if (column) set_.columns.insert(PlainName(names[*column]));
  }
}

void PairCollector::NoteClassNames(const std::vector<std::string>& names) {
  class_names_ = names;
  unit_ = "row ";
}

void PairCollector::Add(int64_t line, const Value& id, std::string_view premise,
                        std::string_view hypothesis, std::string_view label,
                        SkippedLines& skipped) {
  if (IsBlank(premise) && IsBlank(hypothesis) && IsBlank(label)) {
    return skipped.Add(line, id.If<std::string>() != nullptr ? id.AsString() : "");
  }
  if (std::max(premise.size(), hypothesis.size()) > kLongestText) {
    throw InputError(unit_, line, " has a text that is longer than the limit of ",
                     kLongestText >> 20, " MB; shorten it");
  }
  if (!IsUtf8(premise) || !IsUtf8(hypothesis)) {
    throw InputError(unit_, line,
                     " is not UTF-8; name the file's encoding, as in --encoding=windows-1252");
  }
  set_.rows.emplace_back(ToJson(id.IsNone() ? std::ssize(set_.rows) : id),
                         IsBlank(premise) ? kBlankText : premise,
                         IsBlank(hypothesis) ? kBlankText : hypothesis, Parse(line, label));
}

PairSet PairCollector::Finish(const SkippedLines& skipped) {
  if (set_.rows.empty()) throw InputError("it has no rows");
  ResolveNumbers();
  ResolveTwoWay();
  set_.skipped_lines = skipped.count();
  if (skipped.count() > 0) set_.warnings.push_back(skipped.Warning());
  return std::move(set_);
}

Label PairCollector::Parse(int64_t line, std::string_view text) {
  if (const std::optional<Label> label = LabelNamed(text)) {
    // SciTail's other label is "neutral".
    set_.two_way |= label == Label::kNotEntailment || PlainName(text) == "entails";
    return *label;
  }
  double number = -1;
  if (!absl::SimpleAtod(text, &number) || (number != 0 && number != 1 && number != 2)) {
    throw InputError(
        unit_, line, " has the label ", Excerpt(text),
        "; use entailment, neutral, contradiction, not_entailment, 0, 1, 2, or - for none");
  }
  numbered_[static_cast<size_t>(number)].push_back(set_.rows.size());
  return Label::kNone;
}

// The file's own names come first. Without them, what a number means depends on whether there is
// a 2.
void PairCollector::ResolveNumbers() {
  if (std::ranges::all_of(numbered_, &std::vector<size_t>::empty)) return;
  const size_t needed = numbered_[2].empty() ? 2 : 3;
  std::vector<Label> order;
  if (std::ranges::all_of(class_names_, [](const std::string& name) {
        return LabelNamed(name).value_or(Label::kNone) != Label::kNone;
      })) {
    for (const std::string& name : class_names_) order.push_back(*LabelNamed(name));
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
    for (const size_t row : numbered_[number]) set_.rows[row].label = order[number];
  }
}

// Some two-way sets call their other class "neutral".
void PairCollector::ResolveTwoWay() {
  const auto has = [&](Label label) {
    return std::ranges::count(set_.rows, label, &Pair::label) > 0;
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
  for (Pair& row : set_.rows) row.label = set_.two_way ? Merged(row.label) : row.label;
}

}  // namespace lockstep
