#ifndef LOCKSTEP_TRAINERS_DATA_FINGERPRINT_H_
#define LOCKSTEP_TRAINERS_DATA_FINGERPRINT_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"

namespace lockstep {

// Tells whether a data set has changed. FNV-1a, which is the same in every process and release.
class Fingerprinter {
 public:
  void Add(std::string_view bytes) {
    for (const char byte : bytes) hash_ = (hash_ ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  }
  std::string Text() const { return absl::StrCat(absl::Hex(hash_, absl::kZeroPad16)); }

 private:
  uint64_t hash_ = 0xcbf29ce484222325;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_FINGERPRINT_H_
