#ifndef LOCKSTEP_TRAINERS_DATA_KEYED_RANDOM_H_
#define LOCKSTEP_TRAINERS_DATA_KEYED_RANDOM_H_

#include <cstdint>
#include <initializer_list>
#include <vector>

namespace lockstep {

// Each use gets its own random stream. Resumed runs depend on these values, so never change them.
enum class RandomUse : uint64_t {
  kOrder = 1,
  kAugmentation = 2,
  kKeyShuffle = 3,
  kDemoData = 4,
  kDropout = 5,
  kReplacement = 6,
  kSplit = 7,
  kMixing = 8,
};

// A short stream of random numbers that is a pure function of its key, such as (seed, epoch,
// sample, view). No thread count, world size or restart can then change what is drawn. The
// generator is SplitMix64, and nothing depends on the standard library's distributions, which
// differ between implementations.
class KeyedRandom {
 public:
  KeyedRandom(RandomUse use, std::initializer_list<int64_t> key);

  uint64_t Bits();
  double Uniform(double low, double high);  // In [low, high).
  int64_t Below(int64_t limit);             // In [0, limit).
  double Beta(double alpha);                // From the symmetric Beta distribution.
  bool Chance(double probability) { return Uniform(0, 1) < probability; }
  std::vector<int64_t> Permutation(int64_t size);

  template <typename Range>
  void Shuffle(Range& items) {
    for (int64_t i = std::ssize(items) - 1; i > 0; --i) std::swap(items[i], items[Below(i + 1)]);
  }

 private:
  uint64_t state_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_KEYED_RANDOM_H_
