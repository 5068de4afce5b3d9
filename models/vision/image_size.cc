#include "models/vision/image_size.h"

#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "models/io/value.h"

namespace lockstep {

Size Size::Of(const Value& stored) {
  Size size;
  if (std::string error; !AbslParseFlag(TextOf(stored), &size, &error))
    throw InputError("its image size is ", Excerpt(TextOf(stored)), ", and must be ",
                     kSizeSpelling);
  return size;
}

Value Size::Stored() const {
  return is_square() ? Value(width) : Value(absl::StrCat(height, "x", width));
}

bool AbslParseFlag(std::string_view text, Size* size, std::string* /*error*/) {
  const std::vector<std::string_view> sides = absl::StrSplit(text, 'x');
  const auto parse = [](std::string_view digits, int* side) {
    return absl::SimpleAtoi(digits, side) && *side >= 1 && *side <= kMaxImageSize;
  };
  return sides.size() <= 2 && parse(sides.front(), &size->height) &&
         parse(sides.back(), &size->width);
}

Size UsualBox(Size input) {
  const auto side = [](int cropped) { return static_cast<int>(std::nearbyint(cropped * 8.0 / 7)); };
  return IsSmall(input) ? input : Size{side(input.width), side(input.height)};
}

}  // namespace lockstep
