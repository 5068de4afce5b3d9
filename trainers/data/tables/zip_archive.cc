#include "trainers/data/tables/zip_archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <clocale>
#include <fstream>

#include "distributed/base/activity.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"

namespace lockstep {
namespace {

[[noreturn]] void Fail(archive* zip) {
  const char* const cause = archive_error_string(zip);
  throw InputError("the zip archive cannot be read (", cause != nullptr ? cause : "it is damaged",
                   "); unpack it with another program");
}

}  // namespace

bool ZipArchive::IsOne(const std::filesystem::path& path) {
  std::string start(4, '\0');
  if (std::error_code absent; std::filesystem::is_regular_file(path, absent))
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "PK\3\4";
}

ZipArchive::ZipArchive(const std::filesystem::path& path)
    : archive_(archive_read_new(), archive_read_free) {
  archive_read_support_format_zip_seekable(archive_.get());
  if (archive_read_open_filename(archive_.get(), path.c_str(), 1 << 16) != ARCHIVE_OK)
    throw InputError("the zip archive is truncated or damaged; copy it again");
}

std::optional<std::string> ZipArchive::Next() {
  // libarchive converts names to the thread's locale, and the default one has only ASCII.
  static locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  for (archive_entry* entry = nullptr;;) {
    locale_t usual = uselocale(utf8);
    const int status = archive_read_next_header(archive_.get(), &entry);
    const char* const name =
        status >= ARCHIVE_WARN && status != ARCHIVE_EOF ? archive_entry_pathname(entry) : nullptr;
    uselocale(usual);
    if (status == ARCHIVE_EOF) return std::nullopt;
    if (name == nullptr) Fail(archive_.get());

    const std::filesystem::path path = name;
    if (archive_entry_filetype(entry) == AE_IFDIR || path.native().starts_with("__MACOSX/") ||
        path.filename() == ".DS_Store")
      continue;
    if (archive_entry_filetype(entry) != AE_IFREG)
      throw InputError("its ", Excerpt(name), " is a link; unpack it with another program");
    return name;
  }
}

bool ZipArchive::Find(std::string_view name) {
  while (const std::optional<std::string> next = Next()) {
    if (*next == name) return true;
  }
  return false;
}

std::string ZipArchive::Read(size_t most) {
  NoteProgress();
  std::string bytes(most, '\0');
  const la_ssize_t count = archive_read_data(archive_.get(), bytes.data(), most);
  if (count < 0) Fail(archive_.get());
  bytes.resize(count);
  return bytes;
}

}  // namespace lockstep
