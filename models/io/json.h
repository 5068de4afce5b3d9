#ifndef LOCKSTEP_MODELS_IO_JSON_H_
#define LOCKSTEP_MODELS_IO_JSON_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "distributed/base/input_error.h"
#include "models/io/value.h"

namespace lockstep {

// The result is one line unless `indent` is positive. Bytes that are not UTF-8 are written as \xNN,
// and numbers that are not finite become null. The value must hold no tensors.
std::string ToJson(const Value& value, int indent = 0);

// Returns a string as it is, "" for None, and any other value as JSON.
std::string TextOf(const Value& value);

// Returns nullopt if the text is not JSON. NaN and Infinity, which Python writes, are read as None.
std::optional<Value> ParseJson(std::string_view text);

// It is the InputError of text that is not UTF-8.
struct EncodingError : InputError {
  using InputError::InputError;
};

// Throws an InputError that gives the line and the cause if the text is not JSON.
Value RequireJson(std::string_view text);

// Reads values one at a time from JSON Lines, from an array, or from indented values in a row. An
// integer beyond 64 bits, such as an id, becomes the string of its digits.
class JsonRecords {
 public:
  // `next_chunk` returns the text piece by piece, and then nothing. A piece must last until the
  // next call. A record may have at most `most_bytes`. Lines are counted from `first_line`.
  JsonRecords(std::function<std::string_view()> next_chunk, size_t most_bytes,
              int64_t first_line = 1);
  ~JsonRecords();

  // Returns nullopt at the end. Throws an InputError that gives the line and the cause.
  std::optional<Value> Next();

  // Returns the line on which the last record began, counting from 1.
  int64_t line() const { return line_; }

 private:
  class Stream;

  std::unique_ptr<Stream> stream_;
  bool in_array_ = false;
  int64_t line_ = 0;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_IO_JSON_H_
