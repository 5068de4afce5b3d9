// Reads TIFF files that hold measurements, such as satellite tiles and scans.
#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_TIFF_BANDS_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_TIFF_BANDS_H_

#include <tiffio.h>

#include "trainers/data/image/bitmap/image.h"
#include "trainers/data/image/codecs/pixel_options.h"

namespace lockstep {

inline constexpr tmsize_t kLargestTiffAllocation = tmsize_t{4} << 30;

// Returns true if libtiff's own conversion to RGB would misread the file or ignore the options: its
// samples are signed or floating-point, its bands are not one grey or a colour, or the options
// apply.
bool NeedsBands(TIFF* file, const PixelOptions& options);

// Reads the chosen bands' samples. Returns false if libtiff fails, and throws InputError if the
// options do not say enough.
bool ReadBands(TIFF* file, const PixelOptions& options, RgbxImage& image);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_TIFF_BANDS_H_
