#ifndef LOCKSTEP_TRAINERS_TARGETS_CLASS_NAMES_H_
#define LOCKSTEP_TRAINERS_TARGETS_CLASS_NAMES_H_

#include <string>
#include <vector>

namespace lockstep {

// Returns true for a missing value as pandas, R or a spreadsheet writes it. It may be a class.
bool MarksMissing(const std::string& label);

// Returns a sentence for each class that may mean that a row has no label, and for each that
// differs from another only in case, spacing, a last full stop, Unicode form or a number's
// spelling. Each sentence follows the name of the data.
std::vector<std::string> ClassWarnings(const std::vector<std::string>& classes);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TARGETS_CLASS_NAMES_H_
