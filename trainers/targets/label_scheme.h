#ifndef LOCKSTEP_TRAINERS_TARGETS_LABEL_SCHEME_H_
#define LOCKSTEP_TRAINERS_TARGETS_LABEL_SCHEME_H_

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "trainers/data/text/pairs.h"

namespace lockstep {

enum class TargetKind { kNli, kClasses, kRegression };

inline constexpr size_t kMostClasses = 10'000;

// What a data set's labels mean.
struct LabelScheme {
  using Words = std::vector<std::pair<std::string, Label>>;

  // These two put the user's words before NLI's own.
  std::optional<Label> Named(std::string_view text) const;
  std::string NameOf(Label label) const;
  // Returns true if a cell could be a label, or say that there is none.
  bool Knows(std::string_view text) const;
  // Returns true if the user has words only for entailment and its absence. A three-way model's
  // other two probabilities are then added up.
  bool has_two_way_words() const;
  bool finds_classes() const { return kind == TargetKind::kClasses && classes.empty(); }

  TargetKind kind = TargetKind::kNli;
  std::vector<std::string> classes;  // If they are not listed, the data or the model names them.
  Words words;                       // The user's words for NLI's classes.
};

// The three functions that follow throw InputError.

// Splits the names in a flag at commas. One that holds a comma is in double quotes, as in CSV.
std::vector<std::string> ParseNames(std::string_view flag, const std::string& list);
// Parses "supported:e,refuted:c".
LabelScheme::Words ParseLabelMap(const std::string& list);
// Gives the set's own classes their numbers in `classes`. Labels that are all numbers, where no
// class is one, count from 0. Returns the new number for each old one.
std::vector<size_t> Renumber(PairSet& set, const std::vector<std::string>& classes);

// Returns the classes of all the sets, sorted, and by value if all are numbers.
std::vector<std::string> ClassesOf(const std::vector<PairSet>& sets);
// Returns warnings about names that may be a misspelling of another, or mean that there is no
// label.
std::vector<std::string> ClassWarnings(const std::vector<std::string>& classes);

// Returns a finite number, NaN for a cell that says there is none, or nothing for other text.
std::optional<double> ParseNumber(std::string_view text);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TARGETS_LABEL_SCHEME_H_
