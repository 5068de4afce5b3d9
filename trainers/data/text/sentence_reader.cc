#include "trainers/data/text/sentence_reader.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "models/io/json.h"
#include "models/io/value.h"
#include "models/text/tokenizer/unicode.h"
#include "trainers/data/tables/columns.h"
#include "trainers/data/tables/list_cell.h"
#include "trainers/data/tables/skipped_lines.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/data/text/pair_columns.h"
#include "trainers/data/text/pair_reader.h"
#include "trainers/data/text/pairs.h"
#include "trainers/data/text/sentence_set.h"
#include "trainers/data/text/sources.h"
#include "trainers/data/text/text_rows.h"
#include "trainers/targets/label_scheme.h"

namespace lockstep {
namespace {

using Names = std::vector<std::string>;

void NoteLeftOut(int64_t rows, const char* reason, SentenceSet& set) {
  if (rows > 0)
    set.warnings.push_back(
        absl::StrCat("has ", rows, " rows with ", reason, ", which are left out"));
}

// Reads pairs that match, with any hard negatives. A cell may list several positives or negatives.
class PairSink final : public RowSink {
 public:
  PairSink(const Names& negative_columns, TextPool& pool)
      : negative_columns_(negative_columns), pool_(pool) {}

  bool wants_cells() const override { return true; }
  bool takes_listed_texts() const override { return true; }

  void NoteColumns(const Names& names, const Names& /*values*/,
                   const std::optional<PairColumns>& found) override {
    negatives_.clear();
    for (size_t i = 0; const std::string& name : Unique(names)) {
      if (std::ranges::count(negative_columns_, name) > 0) negatives_.push_back(i);
      ++i;
    }
    positive_ = found ? std::optional(found->hypothesis) : std::nullopt;
    if (!found || !set_.reading.empty()) return;
    set_.reading = absl::StrCat(
        "the anchor from ", DescribeColumn(names, found->premise), ", the positive from ",
        DescribeColumn(names, found->hypothesis),
        negative_columns_.empty() ? "" : ", hard negatives from " + ColumnList(negative_columns_));
  }

  void Add(TextRow& row, std::string_view place, SkippedLines& /*skipped*/) override {
    const auto texts_in = [&](const Value& cell) {
      Value::List items = ItemsIn(cell);
      const auto is_text = [](const Value& each) { return each.If<std::string>() != nullptr; };
      // A text such as "[0, 1]" lists no texts.
      if (is_text(cell) && !std::ranges::all_of(items, is_text)) items = Value::List(1, cell);
      std::vector<int32_t> texts;
      for (const Value& item : items) {
        if (item.If<Value::Dict>() != nullptr || item.If<Value::List>() != nullptr ||
            !IsUtf8(TextOf(item)))
          throw InputError(place, row.line,
                           " has a positive or a negative that is not a text in UTF-8; give a "
                           "text, or a list of texts");
        if (!IsBlank(TextOf(item))) texts.push_back(pool_.Add(TextOf(item)));
      }
      return texts;
    };
    const std::vector<int32_t> positives = texts_in(positive_ ? row.cells[*positive_] : Value());
    if (IsBlank(row.premise) || positives.empty()) {
      ++blank_;
      return;
    }

    const int32_t anchor = pool_.Add(row.premise);
    std::set<int32_t> seen(positives.begin(), positives.end());
    seen.insert(anchor);
    std::vector<int32_t> negatives;
    for (const size_t column : negatives_) {
      for (const int32_t text : texts_in(row.cells[column])) {
        if (seen.insert(text).second) negatives.push_back(text);
      }
    }
    for (const int32_t positive : positives)
      set_.examples.push_back({anchor, {positive}, negatives});
  }

  SentenceSet Finish(const SkippedLines& skipped) {
    if (!skipped.Warning().empty()) set_.warnings.push_back(skipped.Warning());
    NoteLeftOut(blank_, "a blank text", set_);
    return std::move(set_);
  }

 private:
  const Names& negative_columns_;
  TextPool& pool_;
  SentenceSet set_;
  std::optional<size_t> positive_;
  std::vector<size_t> negatives_;
  int64_t blank_ = 0;
};

// Takes scored pairs, labelled texts or sentences. A single text counts once in each class.
SentenceSet OfRows(const PairSet& rows, RowKind kind, TextPool& pool) {
  SentenceSet set{.kind = kind};
  std::set<std::pair<int32_t, double>> seen;
  int64_t unusable = 0;
  for (const Pair& row : rows.rows) {
    if (row.has_blank_text() || (kind != RowKind::kSentences && !row.has_label())) {
      ++unusable;
      continue;
    }
    Example example{.anchor = pool.Add(row.premise()),
                    .label = kind == RowKind::kSentences ? 0 : row.target};
    if (kind == RowKind::kScored) example.positives = {pool.Add(row.hypothesis())};
    if (kind == RowKind::kScored || seen.emplace(example.anchor, example.label).second)
      set.examples.push_back(std::move(example));
  }
  NoteLeftOut(unusable, kind == RowKind::kSentences ? "a blank text" : "a blank text or no label",
              set);

  std::map<double, int64_t> counts;
  for (const Example& example : set.examples) ++counts[example.label];
  if (kind == RowKind::kLabelled)
    NoteLeftOut(std::ranges::count(counts | std::views::values, 1), "no other text of their class",
                set);
  if (kind == RowKind::kScored && counts.size() == 1)
    throw InputError("all its pairs have one score; if they all match, give --data_kind=pairs");
  return set;
}

SentenceSet ReadAs(const std::filesystem::path& path, const SentenceLayout& layout,
                   TextPool& pool) {
  const RowKind kind = layout.kind;
  if (kind == RowKind::kPairs) {
    PairSink sink(layout.negative_columns, pool);
    return WhileUsing(path.string(),
                      [&] { return sink.Finish(ReadRows(path, layout.table, sink)); });
  }
  const PairSet rows = ReadPairs(path, layout.table);
  SentenceSet set = WhileUsing(path.string(), [&] {
    return kind == RowKind::kNli ? SentenceSet::OfNli(rows, pool) : OfRows(rows, kind, pool);
  });
  set.reading = rows.reading;
  set.warnings.insert(set.warnings.end(), rows.warnings.begin(), rows.warnings.end());
  return set;
}

}  // namespace

SentenceSet ReadSentences(const Source& source, const SentenceFormat& format, TextPool& pool) {
  const SentenceLayout layout =
      WhileUsing(source.path.string(), [&] { return SentenceLayout(source.path, format); });
  SentenceSet set = ReadAs(source.path, layout, pool);
  if (!layout.unused_columns.empty())
    absl::StrAppend(&set.reading, "; it does not use ", ColumnList(layout.unused_columns));
  set.name = source.name;
  if (set.examples.empty()) {
    throw InputError("cannot use ", source.path.string(),
                     ": each row has a blank text or no label; it gives ", set.reading);
  }
  return set;
}

}  // namespace lockstep
