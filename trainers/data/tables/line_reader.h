#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_LINE_READER_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_LINE_READER_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace lockstep {

// No line, quoted field or JSON record may be longer.
inline constexpr size_t kLongestLine = 64 << 20;

struct TextFile {
  // NOLINTNEXTLINE(google-explicit-constructor): a path alone is a file in the default encoding.
  TextFile(std::filesystem::path file, std::string name_of_encoding = "")
      : path(std::move(file)), encoding(std::move(name_of_encoding)) {}

  std::filesystem::path path;
  std::string encoding;  // Any of ICU's names. A byte order mark overrules it.
};

// Reads a text file as editors and spreadsheets save it, in constant memory: gzipped, zipped or
// not, in UTF-8, UTF-16 or a named encoding, with or without a byte order mark, and with any line
// ends. An .xlsx file is read as CSV, in memory. Failures throw an InputError with the cause, to
// which the caller adds the file's name.
class LineReader {
 public:
  explicit LineReader(const TextFile& file);
  ~LineReader();

  // In UTF-8 and without its end. False after the last.
  bool Next(std::string& line);

  // Returns the next piece of the text, or nothing at the end. Do not call Next after this.
  std::string_view NextChunk();

  // Of the last line, from 1.
  int64_t number() const { return number_; }

  // These two are known once some text has been read.

  // Returns the delimiter of a workbook, or that in Excel's `sep=` line, which reads as blank.
  std::optional<char> delimiter() const;
  // Returns a sentence that follows the file's name if part of the file is not read, or else "".
  const std::string& note() const;

 private:
  struct Source;

  std::unique_ptr<Source> source_;
  std::string buffer_;
  size_t position_ = 0;
  bool after_return_ = false;
  int64_t number_ = 0;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_LINE_READER_H_
