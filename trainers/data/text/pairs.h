#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_PAIRS_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_PAIRS_H_

#include <cmath>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "trainers/data/tables/plain_name.h"
#include "trainers/targets/nli_labels.h"

namespace lockstep {

// This replaces a blank premise or hypothesis, as in ANLI's training.py.
inline constexpr std::string_view kBlankText = "empty";

// No premise or hypothesis may have more bytes.
inline constexpr size_t kLongestText = 4 << 20;

// One row of a data set, in a single allocation. A single text is a premise with no hypothesis.
class Pair {
 public:
  // `id` is JSON: a number or a quoted string.
  Pair(std::string_view id, std::string_view premise, std::string_view hypothesis, Label gold)
      : label(gold), id_end_(id.size()), premise_end_(id.size() + premise.size()) {
    text_.reserve(premise_end_ + hypothesis.size());
    text_.append(id).append(premise).append(hypothesis);
  }

  std::string_view id() const { return std::string_view(text_).substr(0, id_end_); }
  std::string_view premise() const {
    return std::string_view(text_).substr(id_end_, premise_end_ - id_end_);
  }
  std::string_view hypothesis() const { return std::string_view(text_).substr(premise_end_); }

  // These give either kind of label as one number, which is NaN if there is none.
  double label_number() const {
    return label == Label::kNone ? target : static_cast<double>(label);
  }
  void set_label_number(double number, bool is_nli) {
    label = is_nli && !std::isnan(number) ? static_cast<Label>(number) : Label::kNone;
    target = is_nli ? NAN : number;
  }
  bool has_blank_text() const { return premise() == kBlankText || hypothesis() == kBlankText; }
  bool has_label() const { return label != Label::kNone || !std::isnan(target); }

  // The value to regress on, or the label's position in PairSet::classes. NLI's are in `label`.
  double target = NAN;
  uint64_t group = 0;  // It is as GroupNamed returns it.
  Label label;

 private:
  uint32_t id_end_;
  uint32_t premise_end_;
  std::string text_;
};

struct PairSet {
  std::string name;
  std::vector<Pair> rows;
  std::string path;
  // The distinct labels, by `target`, and where each is first used, as in "line 7". Each is one of
  // the user's own classes or, under --multi_label, a ClassList.
  std::vector<std::string> classes, first_uses;
  std::set<std::string> columns;  // These were read, and are spelled as ColumnKey gives.
  std::string reading;            // It says which column was taken for what.
  bool two_way = false;           // Its labels are entailment and not_entailment.
  bool uses_label_order = false;
  bool has_groups = false;  // It has the column of --group_column.
  int64_t skipped_lines = 0;
  std::vector<std::string> warnings;  // Each follows the file's name.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_PAIRS_H_
