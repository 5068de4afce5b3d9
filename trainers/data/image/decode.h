#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_DECODE_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_DECODE_H_

#include <filesystem>

#include "trainers/data/image/image.h"

namespace lockstep {

// Reads a JPEG or PNG file, whatever its name ends in. Throws an InputError that names the file.
void ReadImage(const std::filesystem::path& path, RgbxImage& image);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_DECODE_H_
