#include "trainers/data/hold_out.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "trainers/data/fingerprint.h"
#include "trainers/data/keyed_random.h"

namespace lockstep {

uint64_t SplitHash(std::string_view identity, int64_t seed) {
  Fingerprinter fingerprint;
  fingerprint.Add(identity);
  return KeyedRandom(RandomUse::kSplit, {seed, static_cast<int64_t>(fingerprint.value())}).Bits();
}

std::vector<bool> HoldOut(std::span<const uint64_t> hashes, std::span<const double> labels,
                          double fraction, bool by_class) {
  std::map<double, std::vector<uint64_t>> hashes_by_class;
  for (size_t row = 0; row < hashes.size(); ++row) {
    if (!std::isnan(labels[row]))
      hashes_by_class[by_class ? labels[row] : 0].push_back(hashes[row]);
  }
  std::set<uint64_t> held_hashes, kept_hashes;
  for (auto& [label, some] : hashes_by_class) {
    std::ranges::sort(some);
    const int64_t count =
        std::clamp<int64_t>(std::lround(fraction * std::ssize(some)), 1, std::ssize(some));
    held_hashes.insert(some.begin(), some.begin() + count);
    kept_hashes.insert(some.back());
  }
  std::vector<bool> held;
  for (size_t row = 0; row < hashes.size(); ++row)
    held.push_back(!std::isnan(labels[row]) && held_hashes.contains(hashes[row]) &&
                   !kept_hashes.contains(hashes[row]));
  return held;
}

}  // namespace lockstep
