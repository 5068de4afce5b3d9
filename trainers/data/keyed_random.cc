#include "trainers/data/keyed_random.h"

#include <numeric>

namespace lockstep {

KeyedRandom::KeyedRandom(RandomUse use, std::initializer_list<int64_t> key)
    : state_(static_cast<uint64_t>(use)) {
  for (const int64_t part : key) state_ = Bits() ^ static_cast<uint64_t>(part);
  state_ = Bits();
}

uint64_t KeyedRandom::Bits() {
  uint64_t z = state_ += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

double KeyedRandom::Uniform(double low, double high) {
  const double offset = (high - low) * (static_cast<double>(Bits() >> 11) * 0x1p-53);
  return low + offset;
}

int64_t KeyedRandom::Below(int64_t limit) {
  return static_cast<int64_t>((static_cast<__uint128_t>(Bits()) * limit) >> 64);
}

std::vector<int64_t> KeyedRandom::Permutation(int64_t size) {
  std::vector<int64_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  Shuffle(order);
  return order;
}

}  // namespace lockstep
