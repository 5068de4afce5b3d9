#include "trainers/data/tables/line_reader.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <zlib.h>

#include <algorithm>
#include <optional>
#include <regex>
#include <utility>
#include <vector>

#include "distributed/base/activity.h"
#include "distributed/base/file_descriptor.h"
#include "distributed/base/input_error.h"
#include "trainers/data/tables/unread_formats.h"
#include "trainers/data/tables/workbook.h"
#include "trainers/data/tables/zip_archive.h"

namespace lockstep {
namespace {

constexpr size_t kChunkBytes = 1 << 16;

// A byte order mark wins over `encoding`. UTF-8 gets no decoder, unless it was asked for.
icu::LocalUConverterPointer Decoder(const std::string& encoding, std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  const char* const marked =
      ucnv_detectUnicodeSignature(bytes.data(), bytes.size(), nullptr, &status);
  if (encoding.empty() && (marked == nullptr || std::string_view(marked) == "UTF-8"))
    return icu::LocalUConverterPointer();

  icu::LocalUConverterPointer decoder(
      ucnv_open(marked != nullptr ? marked : encoding.c_str(), &status));
  if (U_FAILURE(status)) {
    throw InputError("--encoding=", encoding,
                     " is unknown; give a name such as windows-1252, latin1, shift_jis or gb18030");
  }
  return decoder;
}

// The decoder keeps a character that is cut off for the next chunk.
std::string ToUtf8(UConverter* decoder, std::string_view chunk) {
  std::u16string units(2 * chunk.size() + 16, u'\0');
  const char* in = chunk.data();
  char16_t* out = units.data();
  UErrorCode status = U_ZERO_ERROR;
  ucnv_setToUCallBack(decoder, UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  ucnv_toUnicode(decoder, &out, out + units.size(), &in, in + chunk.size(), nullptr,
                 /*flush=*/chunk.size() < kChunkBytes, &status);
  if (U_FAILURE(status)) {
    UErrorCode unused = U_ZERO_ERROR;
    throw InputError("it is not valid ", ucnv_getName(decoder, &unused),
                     " text; name its encoding with --encoding");
  }
  return icu::UnicodeString(units.data(), out - units.data()).toUTF8String<std::string>();
}

}  // namespace

struct LineReader::Source {
  std::string ReadBytes() {
    if (zip) return zip->Read(kChunkBytes);
    std::string bytes(kChunkBytes, '\0');
    bytes.resize(std::max(0, gzread(file.get(), bytes.data(), bytes.size())));
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (status != Z_OK)
      throw InputError(status == Z_ERRNO ? LastSystemError()
                                         : "its gzip data is truncated or damaged");
    return bytes;
  }

  void OpenZip(const std::filesystem::path& path) {
    std::vector<std::string> names;
    for (ZipArchive listing(path); const std::optional<std::string> name = listing.Next();)
      names.push_back(*name);
    if (std::ranges::count(names, "xl/workbook.xml") > 0) {
      sheet = ReadWorkbook(path);
      delimiter = ',';
    } else if (names.size() == 1) {
      zip.emplace(path).Next();
    } else {
      throw InputError("it is a zip archive of ", names.size(),
                       " files; unpack it, and name one table or folder");
    }
  }

  // Returns the next chunk of the text, which is empty at the end.
  std::string Read() {
    if (!file && !zip) return std::exchange(sheet.csv, "");
    std::string bytes = ReadBytes();
    const bool first = !std::exchange(started, true);
    if (first && bytes.starts_with("PAR1"))
      throw InputError(
          "it is a Parquet file, which is not read here, or not once compressed; unpack it, or "
          "save it as CSV");
    if (first) decoder = Decoder(encoding, bytes);
    if (decoder.isValid()) bytes = ToUtf8(decoder.getAlias(), bytes);
    if (bytes.find('\0') != std::string::npos)
      throw InputError(
          "it is not a text file, or is UTF-16 with no byte order mark; if so, give "
          "--encoding=utf-16le or utf-16be");
    if (!first) return bytes;

    static const std::regex kSeparator(R"re(^"?sep=([^\r\n"])"?[,;\t]*(?=[\r\n]))re");
    if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
    const std::string start = bytes.substr(0, 200);
    if (std::smatch line; std::regex_search(start, line, kSeparator)) {
      delimiter = line.str(1)[0];
      bytes.erase(0, line.length());
    }
    return bytes;
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file{nullptr, gzclose};
  std::optional<ZipArchive> zip;
  Sheet sheet;
  std::optional<char> delimiter;
  std::string encoding;
  icu::LocalUConverterPointer decoder;
  bool started = false;
};

LineReader::LineReader(const TextFile& file) : source_(std::make_unique<Source>()) {
  const std::filesystem::path& path = file.path;
  source_->encoding = file.encoding;
  // The readers above this one look at a file before they read it, and so does each rank.
  if (std::error_code error; std::filesystem::is_other(path, error))
    throw InputError("it is a pipe or a device; save it to a file");
  if (const std::string format = UnreadFormat(path); !format.empty())
    throw InputError("it is ", format, ", which is not read; save the table as CSV or JSON lines");
  if (ZipArchive::IsOne(path)) {
    source_->OpenZip(path);
    return;
  }
  source_->file.reset(gzopen(path.c_str(), "rbe"));
  if (!source_->file) throw InputError(LastSystemError());
}

LineReader::~LineReader() = default;

std::optional<char> LineReader::delimiter() const { return source_->delimiter; }

const std::string& LineReader::note() const { return source_->sheet.note; }

std::string_view LineReader::NextChunk() {
  NoteProgress();
  if (position_ == buffer_.size()) {
    buffer_ = source_->Read();
    position_ = 0;
  }
  if (std::exchange(after_return_, false) && buffer_[position_] == '\n') {
    ++position_;
    if (position_ == buffer_.size()) return NextChunk();
  }
  return std::string_view(buffer_).substr(std::exchange(position_, buffer_.size()));
}

bool LineReader::Next(std::string& line) {
  if (number_ % 1024 == 0) NoteProgress();
  line.clear();
  while (true) {
    if (position_ == buffer_.size()) {
      buffer_ = source_->Read();
      position_ = 0;
      if (buffer_.empty() && line.empty()) return false;
      if (buffer_.empty()) break;
    }
    if (std::exchange(after_return_, false) && buffer_[position_] == '\n') ++position_;
    const auto start = buffer_.begin() + position_;
    const auto end =
        std::find_if(start, buffer_.end(), [](char c) { return c == '\n' || c == '\r'; });
    line.append(start, end);
    if (line.size() > kLongestLine) {
      throw InputError("line ", number_ + 1, " is longer than the limit of ", kLongestLine >> 20,
                       " MB");
    }
    position_ = end - buffer_.begin();
    if (end == buffer_.end()) continue;
    after_return_ = buffer_[position_++] == '\r';
    break;
  }
  ++number_;
  return true;
}

}  // namespace lockstep
