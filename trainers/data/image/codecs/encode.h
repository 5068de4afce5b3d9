// Both encoders take rows of interleaved red, green and blue bytes.

#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_ENCODE_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_ENCODE_H_

#include <cstdint>
#include <string>

#include "trainers/data/image/bitmap/image.h"

namespace lockstep {

// A `hasty` file is somewhat larger, and takes a fraction of the time.
std::string EncodePng(const uint8_t* rgb, Size size, bool hasty = false);
std::string EncodeJpeg(const uint8_t* rgb, Size size, int quality);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_ENCODE_H_
