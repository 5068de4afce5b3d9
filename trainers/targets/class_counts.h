#ifndef LOCKSTEP_TRAINERS_TARGETS_CLASS_COUNTS_H_
#define LOCKSTEP_TRAINERS_TARGETS_CLASS_COUNTS_H_

#include <algorithm>
#include <string>
#include <vector>

#include "models/io/value.h"
#include "trainers/run/report/html.h"

namespace lockstep {

// Counts how each class fares. All shares are in percent and, as in scikit-learn, a share of
// nothing is 0.
class ClassCounts {
 public:
  // With more classes than these, only the worst are listed.
  static constexpr size_t kMostInTerminal = 8;
  static constexpr size_t kMostInReport = 30;

  struct Counts {
    double precision() const { return 100.0 * right / std::max<int64_t>(1, predicted); }
    double recall() const { return 100.0 * right / std::max<int64_t>(1, labelled); }
    double f1() const { return 200.0 * right / std::max<int64_t>(1, labelled + predicted); }
    bool occurs() const { return labelled + predicted > 0; }

    int64_t labelled = 0, predicted = 0, right = 0;
  };

  explicit ClassCounts(std::vector<std::string> names)
      : names_(std::move(names)), counts_(names_.size()) {}

  const std::vector<std::string>& names() const { return names_; }
  Counts& operator[](size_t number) { return counts_[number]; }
  const Counts& operator[](size_t number) const { return counts_[number]; }

  Counts Total() const;
  // Returns the mean F1 of the classes that occur, or of all if `counts_absent`.
  double MacroF1(bool counts_absent) const;

  // Returns the mean recall of the classes that some row has.
  double BalancedAccuracy() const;
  // Returns the classes that some row has, the commonest first.
  std::vector<size_t> ByRows() const;
  // Returns all the classes in their order, or else the `most` that have the lowest F1.
  std::vector<size_t> Listed(size_t most) const;
  // Returns the columns that the terminal's longest class name needs.
  int NameWidth() const;

  // These give each class's precision and recall. Each line starts with a line break.
  std::string Lines(const std::string& heading) const;
  Html Table() const;
  Value::Dict Metrics() const;

 private:
  std::vector<std::string> names_;
  std::vector<Counts> counts_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TARGETS_CLASS_COUNTS_H_
