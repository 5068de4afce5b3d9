#include "models/weights/zip_reader.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>

#include "distributed/base/input_error.h"
#include "models/io/byte_reader.h"

namespace lockstep {
namespace {

constexpr uint32_t kSeeZip64 = 0xffffffff;
constexpr uint16_t kStored = 0;
constexpr uint16_t kDeflated = 8;

struct Entry {
  std::string_view name;
  uint16_t method = 0;
  uint32_t checksum = 0;
  uint64_t packed_size = 0;
  uint64_t size = 0;
  uint64_t offset = 0;
};

void Expect(ByteReader& reader, std::string_view signature) {
  if (reader.Take(4) != signature) throw InputError("its zip directory is damaged");
}

// Returns the number of entries and where the first one is.
std::pair<uint64_t, uint64_t> FindDirectory(std::string_view archive) {
  constexpr size_t kEndBytes = 22;  // This excludes the archive's comment.
  constexpr size_t kLocatorBytes = 20;
  const size_t tail = archive.size() - std::min<size_t>(archive.size(), 0xffff + kEndBytes);
  const size_t found = archive.substr(tail).rfind("PK\5\6");
  if (found == std::string_view::npos || archive.size() - tail - found < kEndBytes) {
    throw InputError("it is truncated: the zip directory at its end is missing");
  }
  const size_t end = tail + found;
  if (end >= kLocatorBytes && archive.substr(end - kLocatorBytes).starts_with("PK\6\7")) {
    ByteReader record(archive, ByteReader(archive, end - kLocatorBytes + 8).Read<uint64_t>());
    Expect(record, "PK\6\6");
    record.Take(28);
    const auto count = record.Read<uint64_t>();
    record.Take(8);
    return {count, record.Read<uint64_t>()};
  }
  ByteReader record(archive, end + 10);
  const auto count = record.Read<uint16_t>();
  record.Take(4);
  return {count, record.Read<uint32_t>()};
}

Entry ReadEntry(ByteReader& directory) {
  Entry entry;
  Expect(directory, "PK\1\2");
  directory.Take(6);
  entry.method = directory.Read<uint16_t>();
  directory.Take(4);
  entry.checksum = directory.Read<uint32_t>();
  entry.packed_size = directory.Read<uint32_t>();
  entry.size = directory.Read<uint32_t>();
  const auto [name_size, extra_size, comment_size] = directory.Read<std::array<uint16_t, 3>>();
  directory.Take(8);
  entry.offset = directory.Read<uint32_t>();
  entry.name = directory.Take(name_size);
  for (ByteReader extra(directory.Take(extra_size)); extra.remaining() >= 4;) {
    const auto [id, size] = extra.Read<std::array<uint16_t, 2>>();
    ByteReader field(extra.Take(size));
    if (id != 1) continue;
    for (uint64_t* number : {&entry.size, &entry.packed_size, &entry.offset}) {
      if (*number == kSeeZip64) *number = field.Read<uint64_t>();
    }
  }
  directory.Take(comment_size);
  return entry;
}

// The output grows as data is inflated, since the size that the entry claims is not trusted.
SharedBytes Inflate(std::string_view packed, const Entry& entry) {
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
  std::string bytes;
  std::array<char, 1 << 16> chunk;
  for (int status = Z_OK; status == Z_OK && bytes.size() <= entry.size;) {
    const std::string_view input = packed.substr(stream.total_in, 1 << 30);
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
    stream.avail_in = input.size();
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = chunk.size();
    status = inflate(&stream, Z_NO_FLUSH);
    bytes.append(chunk.data(), chunk.size() - stream.avail_out);
  }
  return SharedBytes::Own(std::move(bytes));
}

SharedBytes ReadMember(const SharedBytes& archive, const Entry& entry) {
  ByteReader header(archive.view, entry.offset);
  Expect(header, "PK\3\4");
  header.Take(22);
  const auto [name_size, extra_size] = header.Read<std::array<uint16_t, 2>>();
  SharedBytes member = archive.Slice(header.position() + name_size + extra_size, entry.packed_size);
  if (entry.method == kDeflated) {
    member = Inflate(member.view, entry);
  } else if (entry.method != kStored) {
    throw InputError("it is compressed with zip method ", entry.method,
                     ", which PyTorch never uses");
  }
  const auto* data = reinterpret_cast<const Bytef*>(member.view.data());
  // torch.save can be told to leave the checksums at 0.
  if (member.view.size() != entry.size ||
      (entry.checksum != 0 && crc32_z(0, data, member.view.size()) != entry.checksum)) {
    throw InputError("it is damaged: its member ", entry.name, " fails its checksum");
  }
  return member;
}

}  // namespace

std::map<std::string, SharedBytes, std::less<>> ReadZip(const SharedBytes& archive) {
  const auto [count, start] = FindDirectory(archive.view);
  ByteReader directory(archive.view, start);
  ByteReader budget(archive.view);  // Overlapping members could make a small file a zip bomb.
  std::map<std::string, SharedBytes, std::less<>> members;
  for (uint64_t i = 0; i < count; ++i) {
    const Entry entry = ReadEntry(directory);
    budget.Take(entry.packed_size);
    members.emplace(entry.name, ReadMember(archive, entry));
  }
  return members;
}

}  // namespace lockstep
