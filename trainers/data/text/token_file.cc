#include "trainers/data/text/token_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cstring>

#include "absl/strings/str_cat.h"
#include "models/io/atomic_file.h"
#include "models/io/format_version.h"
#include "models/io/json.h"

namespace lockstep {
namespace {

constexpr char kName[] = "the tokens of the training data";
constexpr size_t kBufferBytes = 1 << 20;

struct Footer {
  uint64_t token_bytes;  // They are padded to the alignment of a Row.
  uint64_t rows;
  uint64_t checksum;  // It covers all that comes before the footer.
};

template <typename T>
std::string_view BytesOf(std::span<const T> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

uint32_t Checksum(uint32_t start, std::string_view bytes) {
  return crc32_z(start, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace

TokenFile::Writer::Writer() : file_(memfd_create("lockstep_tokens", MFD_CLOEXEC)) {
  if (file_.get() < 0) FailToWrite(kName);
}

void TokenFile::Writer::Write(std::string_view bytes) {
  pending_ += bytes;
  if (pending_.size() >= kBufferBytes) Flush();
}

void TokenFile::Writer::Flush() {
  checksum_ = Checksum(checksum_, pending_);
  for (std::string_view left = pending_; !left.empty();) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(file_.get(), left.data(), left.size()));
    if (count < 0) FailToWrite(kName);
    left.remove_prefix(count);
  }
  pending_.clear();
}

void TokenFile::Writer::Add(std::span<const Token> tokens, int64_t whole_length, double label) {
  rows_.push_back(
      {(rows_.empty() ? 0 : rows_.back().end) + std::ssize(tokens), whole_length, label});
  Write(BytesOf(tokens));
}

TokenFile TokenFile::Writer::Finish(Value header) {
  Footer footer{rows_.empty() ? 0 : rows_.back().end * sizeof(Token), rows_.size()};
  for (; footer.token_bytes % alignof(Row) != 0; ++footer.token_bytes) pending_ += '\0';
  for (; !rows_.empty(); rows_.pop_front()) Write(BytesOf<Row>({&rows_.front(), 1}));
  header.Set(kTokenFileFormat.key, kTokenFileFormat.version);
  Write(ToJson(header));
  Flush();
  footer.checksum = checksum_;
  Write(BytesOf<Footer>({&footer, 1}));
  Flush();
  std::optional<TokenFile> file = Map(std::move(file_));
  if (!file) FailToWrite(kName);
  return std::move(*file);
}

std::optional<TokenFile> TokenFile::Open(const std::filesystem::path& path) {
  return Map(FileDescriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)));
}

std::optional<TokenFile> TokenFile::Map(FileDescriptor file) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_size < static_cast<off_t>(sizeof(Footer)))
    return std::nullopt;
  const size_t size = status.st_size;
  void* const start = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) return std::nullopt;
  TokenFile mapped;
  mapped.file_ = std::make_shared<FileDescriptor>(std::move(file));
  mapped.bytes_ = {{static_cast<const char*>(start), size},
                   std::shared_ptr<void>(start, [size](void* data) { munmap(data, size); })};

  Footer footer{};
  const std::string_view body = mapped.bytes().substr(0, size - sizeof(Footer));
  std::memcpy(&footer, mapped.bytes().substr(body.size()).begin(), sizeof(Footer));
  if (footer.token_bytes > body.size() || footer.token_bytes % alignof(Row) != 0 ||
      footer.rows > (body.size() - footer.token_bytes) / sizeof(Row) ||
      footer.checksum != Checksum(0, body)) {
    return std::nullopt;
  }
  mapped.rows_ = {reinterpret_cast<const Row*>(body.data() + footer.token_bytes), footer.rows};
  mapped.header_ =
      ParseJson(body.substr(footer.token_bytes + mapped.rows_.size_bytes())).value_or(Value());
  if (ToJson(mapped.header_.Or(kTokenFileFormat.key, {})) != ToJson(kTokenFileFormat.version))
    return std::nullopt;
  return mapped;
}

std::string TokenFile::SharedPath() const {
  return absl::StrCat("/proc/", getpid(), "/fd/", file_->get());
}

}  // namespace lockstep
