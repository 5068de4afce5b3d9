#include "trainers/data/hold_out.h"

#include <algorithm>
#include <map>
#include <set>

#include "trainers/data/fingerprint.h"
#include "trainers/data/keyed_random.h"

namespace lockstep {

uint64_t TurnOf(const Pair& row, int64_t seed) {
  Fingerprinter texts;
  for (const std::string_view part : {row.premise(), std::string_view("\n"), row.hypothesis()})
    texts.Add(part);
  return KeyedRandom(RandomUse::kSplit,
                     {seed, static_cast<int64_t>(std::stoull(texts.Text(), nullptr, 16))})
      .Bits();
}

std::vector<bool> HoldOut(std::span<const uint64_t> turns, std::span<const double> labels,
                          double fraction, bool by_class) {
  std::map<double, std::vector<uint64_t>> turns_by_class;
  for (size_t row = 0; row < turns.size(); ++row) {
    if (!std::isnan(labels[row])) turns_by_class[by_class ? labels[row] : 0].push_back(turns[row]);
  }
  std::set<uint64_t> held_turns, kept_turns;
  for (auto& [label, some] : turns_by_class) {
    std::ranges::sort(some);
    const int64_t count =
        std::clamp<int64_t>(std::lround(fraction * std::ssize(some)), 1, std::ssize(some));
    held_turns.insert(some.begin(), some.begin() + count);
    kept_turns.insert(some.back());
  }
  std::vector<bool> held;
  for (size_t row = 0; row < turns.size(); ++row)
    held.push_back(!std::isnan(labels[row]) && held_turns.contains(turns[row]) &&
                   !kept_turns.contains(turns[row]));
  return held;
}

}  // namespace lockstep
