// Splits a validation set off a training set, of images or of text.

#ifndef LOCKSTEP_TRAINERS_DATA_HOLD_OUT_H_
#define LOCKSTEP_TRAINERS_DATA_HOLD_OUT_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace lockstep {

// Returns a random number that only a sample's `identity`, such as its text or name, and the seed
// decide, so that adding samples moves few others.
uint64_t SplitHash(std::string_view identity, int64_t seed);

// Takes each row's SplitHash and the number of its class, which is NaN if it has no label, and
// returns whether it is held out. That is about `fraction` of each class. Rows with the same hash
// stay together, and each class keeps at least one. With `by_class` false, all labelled rows count
// as one class.
std::vector<bool> HoldOut(std::span<const uint64_t> hashes, std::span<const double> labels,
                          double fraction, bool by_class);

// Gives one hash to all the rows that a chain of equal `hashes` and equal `groups` links. A group
// is what GroupNamed returns.
void JoinGroups(std::span<const uint64_t> groups, std::span<uint64_t> hashes);

// Returns a number for a cell of --group_column. It is 0 for an empty cell, which is in no group.
inline uint64_t GroupNamed(std::string_view name) { return name.empty() ? 0 : SplitHash(name, 0); }

// Returns a warning that counts the rows of the set `name` whose group is among those that train,
// or "".
std::string SharedGroupsWarning(const std::unordered_set<uint64_t>& trained,
                                std::span<const uint64_t> groups, const std::string& name);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_HOLD_OUT_H_
