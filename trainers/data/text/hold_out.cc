#include "trainers/data/text/hold_out.h"

#include <algorithm>
#include <map>
#include <set>

#include "trainers/data/fingerprint.h"
#include "trainers/data/keyed_random.h"

namespace lockstep {
namespace {

uint64_t TurnOf(const Pair& row, int64_t seed) {
  Fingerprinter texts;
  for (const std::string_view part : {row.premise(), std::string_view("\n"), row.hypothesis()})
    texts.Add(part);
  return KeyedRandom(RandomUse::kSplit,
                     {seed, static_cast<int64_t>(std::stoull(texts.Text(), nullptr, 16))})
      .Bits();
}

}  // namespace

PairSet HoldOut(PairSet& set, double fraction, int64_t seed, bool by_class) {
  std::map<double, std::vector<uint64_t>> turns_by_class;
  for (const Pair& row : set.rows) {
    if (!row.has_label()) continue;
    turns_by_class[by_class ? row.label_number() : 0].push_back(TurnOf(row, seed));
  }
  std::set<uint64_t> held_turns, kept_turns;
  for (auto& [key, turns] : turns_by_class) {
    std::ranges::sort(turns);
    const int64_t count =
        std::clamp<int64_t>(std::lround(fraction * std::ssize(turns)), 1, std::ssize(turns));
    held_turns.insert(turns.begin(), turns.begin() + count);
    kept_turns.insert(turns.back());
  }
  std::vector<Pair> all = std::exchange(set.rows, {});
  PairSet held = set;
  held.warnings.clear();
  for (Pair& row : all) {
    const uint64_t turn = TurnOf(row, seed);
    const bool is_held = row.has_label() && held_turns.contains(turn) && !kept_turns.contains(turn);
    (is_held ? held : set).rows.push_back(std::move(row));
  }
  return held;
}

}  // namespace lockstep
