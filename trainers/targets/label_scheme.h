#ifndef LOCKSTEP_TRAINERS_TARGETS_LABEL_SCHEME_H_
#define LOCKSTEP_TRAINERS_TARGETS_LABEL_SCHEME_H_

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "trainers/targets/nli_labels.h"

namespace lockstep {

// Each has a row in the tables of label_scheme.cc and target.cc.
enum class TargetKind { kNli, kClasses, kRegression, kMultiLabel };

// What the kinds are called outside the program.
struct TargetNames {
  const char* stored;
  const char* problem_type;  // It is transformers' name.
  const char* flag;          // A message puts it after "it was trained".
};
const TargetNames& NamesOf(TargetKind kind);

// Returns the kind that has this stored name, or throws InputError.
TargetKind StoredKind(const std::string& name);

inline constexpr size_t kMostClasses = 10'000;

inline constexpr char kRegressionAdvice[] =
    "--regression needs a number with a decimal point, such as 3.5; or name another --label_column";

// What a data set's labels, and a model's outputs, mean.
struct LabelScheme {
  using Words = std::vector<std::pair<std::string, Label>>;

  // These three put the user's words before NLI's own.
  std::optional<Label> Named(std::string_view text) const;
  std::string NameOf(Label label) const;
  bool IsLabelWord(std::string_view text) const {
    return Named(text).value_or(Label::kNone) != Label::kNone;
  }

  // Returns true if a cell could be a label, or say that there is none.
  bool Knows(std::string_view text) const;

  // Returns true if the user has words only for entailment and its absence. A three-way model's
  // other two probabilities are then added up.
  bool has_two_way_words() const;

  bool has_own_classes() const {
    return kind == TargetKind::kClasses || kind == TargetKind::kMultiLabel;
  }
  bool has_one_class_a_row() const {
    return kind == TargetKind::kNli || kind == TargetKind::kClasses;
  }
  bool finds_classes() const { return has_own_classes() && classes.empty(); }

  // Returns the columns that --label_column lists under --multi_label, or none if it names one.
  std::vector<std::string> ClassColumns(const std::string& label_column) const;

  // Returns the classes that the labels name, sorted, and by value if all are numbers. Throws
  // InputError if a name seems to be several, joined by a separator that was not given.
  std::vector<std::string> ClassesAmong(const std::vector<std::string>& labels) const;

  // Throws InputError if a run would have no classes, or too many.
  void RequireUsableClasses() const;

  TargetKind kind = TargetKind::kNli;
  std::vector<std::string> classes;  // If they are not listed, the data or the model names them.
  Words words;                       // The user's words for NLI's classes.
  std::string separator;             // It is --label_separator, and empty if that is not given.
  // Of several labels, a class is predicted from this probability on. By default that is a half.
  std::vector<double> thresholds;
  bool has_sigmoid = false;  // A lone output passes through a sigmoid, as a reranker's does.
  // It is --single_label: a row has one class, even if labels look joined or repeated rows
  // disagree.
  bool is_surely_single = false;
};

// The two functions that follow throw InputError.

// Splits the names in a flag at commas. One that holds a comma is in double quotes, as in CSV.
std::vector<std::string> ParseNames(std::string_view flag, const std::string& list);
// Parses "supported:e,refuted:c".
LabelScheme::Words ParseLabelMap(const std::string& list);
// Returns the position of the class `name`, which may have the ".0" that pandas gives an integer.
std::optional<size_t> FindClass(const std::vector<std::string>& classes, std::string_view name);

// Returns the position that a number gives, unless some class is named by a number.
std::optional<size_t> PositionIn(const std::vector<std::string>& classes, std::string_view text);

// Returns the finite number that a text spells, if it does.
std::optional<double> NumberIn(std::string_view text);
inline bool IsNumber(const std::string& text) { return NumberIn(text).has_value(); }

// Returns a finite number, NaN for a cell that says there is none, or nothing for other text.
std::optional<double> ParseNumber(std::string_view text);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TARGETS_LABEL_SCHEME_H_
