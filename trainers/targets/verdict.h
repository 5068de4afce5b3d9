#ifndef LOCKSTEP_TRAINERS_TARGETS_VERDICT_H_
#define LOCKSTEP_TRAINERS_TARGETS_VERDICT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "trainers/targets/class_counts.h"

// Says in plain sentences how far a score can be trusted. The first has the score's 95% confidence
// interval, and the score of the best constant answer. Others name what the score hides.

namespace lockstep {

std::vector<std::string> VerdictOfOneClassARow(const ClassCounts& counts);
std::vector<std::string> VerdictOfSeveralLabels(const ClassCounts& counts, int64_t rows);
// `median_mae` is the mean absolute error of always answering the labels' median.
std::vector<std::string> VerdictOfNumbers(int64_t rows, double pearson, double mae,
                                          double median_mae);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TARGETS_VERDICT_H_
