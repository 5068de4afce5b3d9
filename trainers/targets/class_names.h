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

inline constexpr char kSingleLabelAdvice[] =
    ". If each row has one class all the same, give --single_label";

// Throws InputError if one of the labels is several classes, joined as in "billing#bug". It is if
// its parts are all labels too, or if a part has another place in another such label.
void RefuseJoinedLabels(const std::vector<std::string>& labels);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TARGETS_CLASS_NAMES_H_
