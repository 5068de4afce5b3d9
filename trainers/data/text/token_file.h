#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_TOKEN_FILE_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_TOKEN_FILE_H_

#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "distributed/base/file_descriptor.h"
#include "models/io/value.h"
#include "models/text/tokenizer/pair_template.h"

namespace lockstep {

// Rows of tokens with their labels, in a file that is mapped, so that all processes on a node share
// one copy. The file holds the tokens, a Row for each row, a JSON header, and their sizes and
// CRC-32.
class TokenFile {
 public:
  struct Row {
    int64_t end;           // Its tokens end here, and the next row's start.
    int64_t whole_length;  // It had this many before it was truncated.
    double label;          // It is Pair::label_number.
  };

  // Makes a file that has no name, and lives in memory. Failures throw a std::runtime_error.
  class Writer {
   public:
    Writer();
    void Add(std::span<const Token> tokens, int64_t whole_length, double label);
    TokenFile Finish(Value header);

   private:
    void Write(std::string_view bytes);
    void Flush();

    FileDescriptor file_;
    std::string pending_;
    std::deque<Row> rows_;
    uint32_t checksum_ = 0;
  };

  // Returns nothing unless it is a whole file of this version.
  static std::optional<TokenFile> Open(const std::filesystem::path& path);

  const Value& header() const { return header_; }
  std::span<const Row> rows() const { return rows_; }
  std::span<const Token> operator[](int64_t row) const {
    const int64_t first = row == 0 ? 0 : rows_[row - 1].end;
    return {reinterpret_cast<const Token*>(bytes_.view.data()) + first,
            static_cast<size_t>(rows_[row].end - first)};
  }

  std::string_view bytes() const { return bytes_.view; }
  // Other processes of this user and machine can open this while the object lives.
  std::string SharedPath() const;

 private:
  static std::optional<TokenFile> Map(FileDescriptor file);

  std::shared_ptr<FileDescriptor> file_;
  SharedBytes bytes_;
  std::span<const Row> rows_;
  Value header_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_TOKEN_FILE_H_
