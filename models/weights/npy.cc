#include "models/weights/npy.h"

#include "absl/strings/str_cat.h"

namespace lockstep {

std::string NpyHeader(int64_t rows, int64_t columns) {
  // Version 1.0: a magic string, the length of the rest, and a dictionary padded to a multiple of
  // 64 bytes. No shape makes it longer than this.
  constexpr size_t kSize = 128;
  std::string header("\x93NUMPY\x01\x00", 8);
  header += {static_cast<char>(kSize - 10), '\0'};
  absl::StrAppend(&header, "{'descr': '<f4', 'fortran_order': False, 'shape': (", rows, ", ",
                  columns, "), }");
  header.resize(kSize - 1, ' ');
  return header + '\n';
}

}  // namespace lockstep
