#ifndef LOCKSTEP_MODELS_IO_BYTE_READER_H_
#define LOCKSTEP_MODELS_IO_BYTE_READER_H_

#include <cstdint>
#include <string_view>

#include "distributed/base/input_error.h"

namespace lockstep {

// Reads forward through bytes from a file. Throws InputError rather than pass the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes, uint64_t start = 0) : bytes_(bytes) { Take(start); }

  size_t position() const { return position_; }
  size_t remaining() const { return bytes_.size() - position_; }

  std::string_view Take(uint64_t size) {
    if (size > remaining()) throw InputError("it is truncated or damaged: data ends too early");
    position_ += size;
    return bytes_.substr(position_ - size, size);
  }

  // Reads a little-endian number.
  template <typename T>
  T Read() {
    T value;
    Take(sizeof(T)).copy(reinterpret_cast<char*>(&value), sizeof(T));
    return value;
  }

  // Consumes the line feed too.
  std::string_view Line() {
    const std::string_view line = Take(bytes_.substr(position_).find('\n'));
    Take(1);
    return line;
  }

 private:
  std::string_view bytes_;
  size_t position_ = 0;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_IO_BYTE_READER_H_
