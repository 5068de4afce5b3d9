#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_INTEGERS_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_INTEGERS_H_

#include <cstdint>
#include <string_view>

namespace lockstep {

// Reads unsigned integers of up to four bytes from a file. Anything beyond its end reads as 0.
struct Integers {
  uint32_t At(size_t offset, size_t size) const {
    uint32_t value = 0;
    for (size_t i = 0; i < size && offset + size <= bytes.size(); ++i) {
      value = value << 8 | static_cast<uint8_t>(bytes[offset + (big_endian ? i : size - 1 - i)]);
    }
    return value;
  }

  std::string_view bytes;
  bool big_endian = false;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_INTEGERS_H_
