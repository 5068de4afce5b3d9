#include "trainers/data/image/augment/rand_augment.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <span>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trainers/data/image/augment/rand_augment.cc"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<int32_t> kLanes;
constexpr hn::RebindToFloat<decltype(kLanes)> kLaneFloats;
constexpr hn::Rebind<uint8_t, decltype(kLanes)> kLaneBytes;

HWY_INLINE hn::Vec<decltype(kLanes)> LoadBytes(const uint8_t* bytes) {
  return hn::PromoteTo(kLanes, hn::LoadU(kLaneBytes, bytes));
}

// Clips to 0 and 255.
HWY_INLINE void StoreBytes(hn::Vec<decltype(kLanes)> values, uint8_t* bytes) {
  hn::StoreU(hn::DemoteTo(kLaneBytes, values), kLaneBytes, bytes);
}

void LookUp(const int32_t* table, size_t count, uint8_t* plane) {
  for (size_t i = 0; i < count; i += hn::Lanes(kLanes))
    StoreBytes(hn::GatherIndex(kLanes, table, LoadBytes(plane + i)), plane + i);
}

// The matrix is in 16.16 fixed point, and gives the sources of the pixels' centres.
void WarpFixed(const std::array<int32_t, 6>& m, const PlanarImage& source, PlanarImage& out) {
  const int width = source.size().width, height = source.size().height;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; x += static_cast<int>(hn::Lanes(kLanes))) {
      const auto columns = hn::Iota(kLanes, x);
      const auto from_x =
          hn::ShiftRight<16>(columns * hn::Set(kLanes, m[0]) + hn::Set(kLanes, m[1] * y + m[2]));
      const auto from_y =
          hn::ShiftRight<16>(columns * hn::Set(kLanes, m[3]) + hn::Set(kLanes, m[4] * y + m[5]));
      const auto inside =
          hn::And(hn::Or(from_x, from_y) >= hn::Zero(kLanes),
                  hn::And(from_x < hn::Set(kLanes, width), from_y < hn::Set(kLanes, height)));
      const auto places = hn::IfThenElseZero(inside, from_y * hn::Set(kLanes, width) + from_x);
      // Each lane fetches the aligned word that holds its byte.
      const auto shifts = hn::ShiftLeft<3>(hn::And(places, hn::Set(kLanes, 3)));
      for (int channel = 0; channel < 3; ++channel) {
        const auto words =
            hn::GatherIndex(kLanes, reinterpret_cast<const int32_t*>(source.plane(channel)),
                            hn::ShiftRight<2>(places));
        StoreBytes(hn::IfThenElseZero(inside, hn::And(words >> shifts, hn::Set(kLanes, 255))),
                   out.plane(channel) + y * width + x);
      }
    }
  }
}

// The smoothing kernel has 5 in its centre and 1 around it, and leaves the border as it is.
void Sharpen(float factor, const uint8_t* in, Size size, uint8_t* out) {
  const int width = size.width;
  std::memcpy(out, in, width);
  for (int y = 1; y + 1 < size.height; ++y) {
    const uint8_t* const row = in + y * width;
    for (int x = 1; x + 1 < width; x += static_cast<int>(hn::Lanes(kLanes))) {
      const auto centre = LoadBytes(row + x);
      auto sum = hn::ShiftLeft<2>(centre);
      for (const int above : {-width, 0, width})
        sum += LoadBytes(row + above + x - 1) + LoadBytes(row + above + x) +
               LoadBytes(row + above + x + 1);
      const auto smooth = hn::Floor(hn::ConvertTo(kLaneFloats, sum) / hn::Set(kLaneFloats, 13) +
                                    hn::Set(kLaneFloats, 0.5F));
      StoreBytes(
          hn::ConvertInRangeTo(kLanes, smooth + hn::Set(kLaneFloats, factor) *
                                                    (hn::ConvertTo(kLaneFloats, centre) - smooth)),
          out + y * width + x);
    }
    out[y * width] = row[0];
    out[y * width + width - 1] = row[width - 1];
  }
  std::memcpy(out + size.area() - width, in + size.area() - width, width);
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(LookUp);
HWY_EXPORT(WarpFixed);
HWY_EXPORT(Sharpen);

namespace {

using Table = std::array<int32_t, 256>;

// `make_table` gets each channel's values, and returns what each value becomes.
template <typename Function>
void MapChannels(PlanarImage& image, const Function& make_table) {
  for (int channel = 0; channel < 3; ++channel) {
    const std::span<uint8_t> plane(image.plane(channel), image.size().area());
    const Table table = make_table(plane);
    HWY_DYNAMIC_DISPATCH(LookUp)(table.data(), plane.size(), plane.data());
  }
}

template <typename Function>
Table TableOf(const Function& function) {
  Table table{};
  for (int value = 0; value < std::ssize(table); ++value) table[value] = function(value);
  return table;
}

}  // namespace

void Warp(const std::array<double, 6>& matrix, const PlanarImage& source, PlanarImage& out) {
  const auto fixed = [](double value) {
    return static_cast<int32_t>(std::floor(value * 65536 + 0.5));
  };
  const auto& [a, b, c, d, e, f] = matrix;
  out.Reset(source.size());
  HWY_DYNAMIC_DISPATCH(WarpFixed)(
      {fixed(a), fixed(b), fixed(c + a / 2 + b / 2), fixed(d), fixed(e), fixed(f + d / 2 + e / 2)},
      source, out);
}

std::array<double, 6> Rotation(double degrees, Size size) {
  const double cosine = std::cos(degrees * std::numbers::pi / 180),
               sine = std::sin(degrees * std::numbers::pi / 180);
  const double x = size.width / 2.0, y = size.height / 2.0;
  return {cosine, -sine, x - cosine * x + sine * y, sine, cosine, y - sine * x - cosine * y};
}

void AdjustSharpness(float factor, const PlanarImage& source, PlanarImage& out) {
  out.Reset(source.size());
  for (int channel = 0; channel < 3; ++channel)
    HWY_DYNAMIC_DISPATCH(Sharpen)(factor, source.plane(channel), source.size(), out.plane(channel));
}

void Posterize(int bits, PlanarImage& image) {
  MapChannels(image, [&](auto) {
    return TableOf([&](int value) { return value >> (8 - bits) << (8 - bits); });
  });
}

void SolarizeFrom(float threshold, PlanarImage& image) {
  MapChannels(image, [&](auto) {
    return TableOf(
        [&](int value) { return static_cast<float>(value) < threshold ? value : 255 - value; });
  });
}

void AutoContrast(PlanarImage& image) {
  MapChannels(image, [](std::span<const uint8_t> values) {
    const auto [low, high] = std::ranges::minmax(values);
    const double scale = low == high ? 1 : 255.0 / (high - low);
    const double offset = low == high ? 0 : -low * scale;
    return TableOf([&](int value) { return static_cast<int>(value * scale + offset); });
  });
}

void Equalize(PlanarImage& image) {
  MapChannels(image, [](std::span<const uint8_t> values) {
    Table counts{};
    for (const uint8_t value : values) ++counts[value];
    const int64_t step = (std::ssize(values) - counts[std::ranges::max(values)]) / 255;
    int64_t below = step / 2;
    return TableOf([&](int value) {
      return step == 0 ? value
                       : static_cast<int>(std::exchange(below, below + counts[value]) / step);
    });
  });
}

}  // namespace lockstep
#endif  // HWY_ONCE
