#ifndef LOCKSTEP_MODELS_VISION_IMAGE_SIZE_H_
#define LOCKSTEP_MODELS_VISION_IMAGE_SIZE_H_

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include "models/io/json.h"
#include "models/io/value.h"

namespace lockstep {

inline constexpr int kMaxImageSize = 8192;  // The limit on a side of a network's input.

struct Size {
  static Size Square(int side) { return {side, side}; }
  // These read and write a stored size, which is a square's side or else "HxW". The first throws
  // InputError.
  static Size Of(const Value& stored);
  Value Stored() const;

  size_t area() const { return static_cast<size_t>(width) * height; }
  bool is_square() const { return width == height; }
  std::string Text() const { return TextOf(Stored()); }
  bool operator==(const Size&) const = default;

  int width = 0;
  int height = 0;
};

// A flag spells a size as it is stored.
inline constexpr char kSizeSpelling[] =
    "a side from 1 to 8192, or a height and a width such as 160x320";
bool AbslParseFlag(std::string_view text, Size* size, std::string* error);
inline std::string AbslUnparseFlag(const Size& size) { return size.Text(); }

// A small input loses no border, unless its model states that it does.
inline bool IsSmall(Size input) { return std::min(input.width, input.height) <= 64; }
// Returns what an image is resized to for a centre crop of `input`, which then keeps 7/8 of it.
Size UsualBox(Size input);

// How an image of another shape than a network's input gets that shape.
enum class ResizeMode {
  kCrop,    // It keeps its proportions, and loses its ends.
  kSquash,  // Each side is scaled by itself.
  kPad,     // It keeps its proportions, and gets borders.
};

// They are the values of --resize, in that order.
inline constexpr std::array<const char*, 3> kResizeNames = {"crop", "squash", "pad"};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_IMAGE_SIZE_H_
