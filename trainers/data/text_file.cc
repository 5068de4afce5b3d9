#include "trainers/data/text_file.h"

#include <iconv.h>

#include <fstream>
#include <sstream>

#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "distributed/base/file_descriptor.h"
#include "distributed/base/input_error.h"

namespace lockstep {
namespace {

// Null for anything else. Without a mark, UTF-16 shows by a zero byte in its first character.
const char* Utf16Encoding(std::string_view bytes) {
  if (bytes.size() < 2) return nullptr;
  if (bytes.starts_with("\xff\xfe") || bytes[1] == 0) return "UTF-16LE";
  return bytes.starts_with("\xfe\xff") || bytes[0] == 0 ? "UTF-16BE" : nullptr;
}

bool ConvertToUtf8(const char* encoding, std::string& text) {
  std::string converted(2 * text.size(), '\0');
  char* in = text.data();
  char* out = converted.data();
  size_t in_left = text.size();
  size_t out_left = converted.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) return false;
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  converted.resize(converted.size() - out_left);
  text = std::move(converted);
  return in_left == 0;
}

}  // namespace

std::string ReadTextFile(const std::filesystem::path& path) {
  const auto fail = [&](std::string_view cause) {
    return InputError("cannot read ", path.string(), ": ", cause);
  };
  std::ifstream file(path, std::ios::binary);
  if (!file) throw fail(LastSystemError());
  if (std::filesystem::is_directory(path)) throw fail("it is a folder");
  std::string text = (std::ostringstream() << file.rdbuf()).str();
  if (text.starts_with("PK\3\4")) throw fail("it is a workbook or zip archive; save it as CSV");
  if (const char* encoding = Utf16Encoding(text); encoding && !ConvertToUtf8(encoding, text)) {
    throw fail("it is neither UTF-8 nor UTF-16 text");
  }
  if (text.find('\0') != std::string::npos) throw fail("it is not a text file");
  return absl::StrReplaceAll(absl::StripPrefix(text, "\xef\xbb\xbf"),
                             {{"\r\n", "\n"}, {"\r", "\n"}});
}

}  // namespace lockstep
