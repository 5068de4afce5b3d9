#include "trainers/data/keyed_random.h"

#include <cmath>
#include <numbers>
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

double KeyedRandom::Beta(double alpha) {
  const auto log_uniform = [&] { return std::log(1 - Uniform(0, 1)); };
  // Marsaglia and Tsang's method gives Gamma(alpha + 1), which a uniform power brings down to
  // Gamma(alpha). Logarithms keep a small alpha from underflowing.
  const auto log_gamma = [&] {
    const double d = alpha + 2.0 / 3;
    while (true) {
      const double radius = std::sqrt(-2 * log_uniform());
      const double normal = radius * std::cos(Uniform(0, 2 * std::numbers::pi));
      const double v = std::pow(1 + normal / std::sqrt(9 * d), 3);
      if (v > 0 && log_uniform() < normal * normal / 2 + d - d * v + d * std::log(v))
        return std::log(d * v) + log_uniform() / alpha;
    }
  };
  const double first = log_gamma();
  return 1 / (1 + std::exp(log_gamma() - first));
}

std::vector<int64_t> KeyedRandom::Permutation(int64_t size) {
  std::vector<int64_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  Shuffle(order);
  return order;
}

}  // namespace lockstep
