#include "trainers/data/image/codecs/stored_pixels.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "distributed/base/input_error.h"

namespace lockstep {

PixelOptions StoredPixels(const Value& flags) {
  PixelOptions options{.exif_rotate = flags.Or("exif_rotate", true).AsBool()};
  const Value::List range = flags.Or("pixel_range", Value::List()).AsList();
  if (range.size() == 2) options.pixel_range = {range[0].AsNumber(), range[1].AsNumber()};
  const Value bands = flags.Or("bands", Value::List());
  for (const Value& band : bands.AsList()) {
    if (band.AsInt() < 1 || band.AsInt() > UINT16_MAX)
      throw InputError("the stored --bands are damaged");
    options.bands.push_back(static_cast<int>(band.AsInt()));
  }
  return options;
}

Value::Dict StorePixels(const PixelOptions& options) {
  const auto& range = options.pixel_range;
  return {{"exif_rotate", options.exif_rotate},
          {"pixel_range", range ? Value::List{range->low, range->high} : Value::List()},
          {"bands", Value::List(options.bands.begin(), options.bands.end())}};
}

std::string PixelFlagsText(const PixelOptions& options) {
  std::vector<std::string> flags;
  if (const auto& range = options.pixel_range)
    flags.push_back(absl::StrCat("--pixel_range=", range->low, ",", range->high));
  if (!options.bands.empty()) flags.push_back("--bands=" + absl::StrJoin(options.bands, ","));
  return absl::StrJoin(flags, " ");
}

}  // namespace lockstep
