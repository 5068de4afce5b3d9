// Matches the classes that a text set names to those of a run.

#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_SET_CLASSES_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_SET_CLASSES_H_

#include <string>
#include <vector>

#include "trainers/data/text/pairs.h"

namespace lockstep {

// Renumbers the set's own classes as in `classes`, and returns the new number for each old one. If
// all labels are numbers and no class is named by one, they are positions in `classes`, from 0.
// Throws InputError.
std::vector<size_t> Renumber(PairSet& set, const std::vector<std::string>& classes);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_SET_CLASSES_H_
