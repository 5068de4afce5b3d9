// Parses a Python pickle into a description of its objects. Nothing is imported, called or built:
// where Python would call a function, the description only records the call.

#ifndef LOCKSTEP_MODELS_WEIGHTS_PICKLE_READER_H_
#define LOCKSTEP_MODELS_WEIGHTS_PICKLE_READER_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "models/io/byte_reader.h"

namespace lockstep {

struct PickleObject {
  enum class Kind {
    kNone,
    kBool,        // integer
    kInt,         // integer
    kBigInt,      // text: more than 64 bits, little-endian
    kFloat,       // real
    kText,        // text
    kBytes,       // text
    kList,        // items; also tuples and sets
    kDict,        // items: key, value, key, value, ...
    kGlobal,      // module, text
    kCall,        // callee, arguments; items if it was then filled like a list or dictionary
    kPersistent,  // arguments: the id of something stored outside the pickle
  };

  Kind kind = Kind::kNone;
  int64_t integer = 0;
  double real = 0;
  std::string_view module;
  std::string_view text;
  // These are indexes into Pickle::objects, and may form cycles. Object 0 is None.
  std::vector<size_t> items;
  size_t callee = 0;
  size_t arguments = 0;
  size_t state = 0;
};

struct Pickle {
  std::vector<PickleObject> objects;
  size_t root = 0;
};

// Reads one pickle of protocol 2 to 5 and leaves `reader` just after it. The result refers to the
// reader's bytes. Throws InputError.
Pickle ReadPickle(ByteReader& reader);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_WEIGHTS_PICKLE_READER_H_
