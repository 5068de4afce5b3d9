#ifndef LOCKSTEP_TRAINERS_RUN_REPORT_SCALARS_H_
#define LOCKSTEP_TRAINERS_RUN_REPORT_SCALARS_H_

#include <map>
#include <string>

#include "models/io/value.h"

namespace lockstep {

// Returns the finite numbers in a line of metrics.jsonl, but for its step and those in lists. Their
// tags are such as "train/loss", "val/top1" and "final/test/top1".
std::map<std::string, double> ScalarsOf(const Value& line);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RUN_REPORT_SCALARS_H_
