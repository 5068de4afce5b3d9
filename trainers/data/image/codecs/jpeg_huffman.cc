#include "trainers/data/image/codecs/jpeg_huffman.h"

// clang-format off: each of these needs the one before it.
#include <cstdio>
#include <jpeglib.h>
// clang-format on

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

// This is the start of the structure in libjpeg's jpegint.h, which is not installed.
struct jpeg_entropy_decoder {
  void (*start_pass)(j_decompress_ptr);
  boolean (*decode_mcu)(j_decompress_ptr, JBLOCKROW*);
};
static_assert(LIBJPEG_TURBO_VERSION_NUMBER / 1000 == 3002,
              "compare that structure with the new version's");

namespace lockstep {
namespace {

constexpr size_t kLeastBytes = 8192;  // A smaller file does not repay the making of the tables.
constexpr int kLongestCode = 16;
constexpr int kLookupBits = 11;
// The zeros after the data outlast one MCU, in which a coefficient has at most four bytes.
constexpr size_t kPadding = D_MAX_BLOCKS_IN_MCU * DCTSIZE2 * 4 + 16;

// These runs of zeros lead out of a block.
constexpr uint8_t kEndOfBlock = 128;
constexpr uint8_t kInvalid = 64;

constexpr std::array<uint8_t, DCTSIZE2> kZigzag = [] {
  std::array<uint8_t, DCTSIZE2> places{};
  for (int diagonal = 0, next = 0; diagonal < 15; ++diagonal) {
    for (int i = std::max(0, diagonal - 7); i <= std::min(7, diagonal); ++i)
      places[next++] = diagonal % 2 == 1 ? 8 * i + diagonal - i : 8 * (diagonal - i) + i;
  }
  return places;
}();

// A code, and the bits of the coefficient that follow it.
struct Symbol {
  uint8_t bits = 0;  // It counts both.
  uint8_t run = kInvalid;
  uint16_t mask = 0;  // It selects the coefficient's bits.
};

class Table {
 public:
  // libjpeg has checked that the codes fit their lengths.
  void Fill(const JHUFF_TBL& given, bool is_dc) {
    short_.fill({});
    long_count_ = 0;
    uint32_t start = 0;  // It is the next code, shifted to the top of kLongestCode bits.
    for (int length = 1, number = 0; length <= kLongestCode; ++length) {
      for (int i = 0; i < given.bits[length]; ++i) {
        const int size = given.huffval[number] % 16, run = given.huffval[number++] / 16;
        const Symbol symbol{
            static_cast<uint8_t>(length + size),
            static_cast<uint8_t>(!is_dc && size == 0 && run < 15 ? kEndOfBlock : run),
            static_cast<uint16_t>((1 << size) - 1)};
        const uint32_t end = start + (1 << (kLongestCode - length));
        if (length <= kLookupBits) {
          std::fill_n(&short_[start >> (kLongestCode - kLookupBits)], 1 << (kLookupBits - length),
                      symbol);
        } else {
          long_[long_count_++] = {end, symbol};
        }
        start = end;
      }
    }
  }

  // The next bits of the data are at the top of `window`.
  Symbol Find(uint64_t window) const {
    const Symbol symbol = short_[window >> (64 - kLookupBits)];
    if (symbol.bits > 0) [[likely]]
      return symbol;
    for (int i = 0; i < long_count_; ++i) {
      if (window >> (64 - kLongestCode) < long_[i].first) return long_[i].second;
    }
    return {};
  }

 private:
  std::array<Symbol, 1 << kLookupBits> short_;
  std::array<std::pair<uint32_t, Symbol>, 256> long_;  // Each has the end of its range of codes.
  int long_count_ = 0;
};

struct BitReader {
  // Tops the window up to 56 bits or more, with no branch.
  void Refill() {
    uint64_t word = 0;
    std::memcpy(&word, next, sizeof(word));
    window |= __builtin_bswap64(word) >> count;
    next += (63 - count) / 8;
    count |= 56;
  }

  // Returns the run of zeros before the next coefficient, and that. The window always keeps enough
  // bits for a code, so the lookup need not wait for the refill.
  std::pair<unsigned, int> Read(const Table& table) {
    const Symbol symbol = table.Find(window);
    Refill();
    const int raw = static_cast<int>(std::rotl(window, symbol.bits)) & symbol.mask;
    window <<= symbol.bits;
    count -= symbol.bits;
    const int is_negative = (2 * raw - symbol.mask) >> 31;
    return {symbol.run, raw - (is_negative & symbol.mask)};
  }

  const char* next;
  uint64_t window = 0;
  unsigned count = 0;
};

struct Scan {
  std::string data;  // It has no stuffed bytes, and ends in the padding.
  BitReader reader{};
  std::array<Table, NUM_HUFF_TBLS> dc, ac;
  std::array<unsigned, MAX_COMPS_IN_SCAN> last_dc{};
};

thread_local Scan this_threads_scan;

// In the data, a byte of 0xFF is followed by a zero. Before anything else it starts a marker.
void CopyUntilMarker(std::string_view bytes, std::string& data) {
  data.clear();
  size_t marker = bytes.find('\xff');
  for (; marker != std::string_view::npos && bytes.substr(marker + 1).starts_with('\0');
       marker = bytes.find('\xff')) {
    data += bytes.substr(0, marker + 1);
    bytes.remove_prefix(marker + 2);
  }
  data += bytes.substr(0, marker);
}

// `blocks` hold zeros, and are null for an MCU that is skipped.
boolean DecodeMcu(j_decompress_ptr info, JBLOCKROW* blocks) {
  Scan& scan = this_threads_scan;
  BitReader reader = scan.reader;
  bool is_sound = true;
  JBLOCK unused;
  for (int i = 0; i < info->blocks_in_MCU; ++i) {
    const int component = info->MCU_membership[i];
    const Table& ac = scan.ac[info->cur_comp_info[component]->ac_tbl_no];
    JCOEF* const block = blocks != nullptr ? *blocks[i] : unused;
    const auto [dc_run, difference] =
        reader.Read(scan.dc[info->cur_comp_info[component]->dc_tbl_no]);
    block[0] = static_cast<JCOEF>(scan.last_dc[component] += difference);
    is_sound &= dc_run == 0;

    for (unsigned k = 1; k < DCTSIZE2; ++k) {
      const auto [run, value] = reader.Read(ac);
      k += run;
      if (k >= DCTSIZE2) {
        is_sound &= run == kEndOfBlock;
        break;
      }
      block[kZigzag[k]] = static_cast<JCOEF>(value);
    }
  }

  const size_t bits_read = 8 * (reader.next - scan.data.data()) - reader.count;
  if (!is_sound || bits_read > 8 * (scan.data.size() - kPadding))
    info->err->error_exit(reinterpret_cast<j_common_ptr>(info));
  scan.reader = reader;
  return TRUE;
}

}  // namespace

void UseFastHuffman(jpeg_decompress_struct& info) {
  if (info.src->bytes_in_buffer < kLeastBytes || jpeg_has_multiple_scans(&info) != 0 ||
      info.arith_code != 0 || info.restart_interval != 0 || info.data_precision != 8 ||
      info.Ss != 0 || info.Se != DCTSIZE2 - 1)
    return;

  Scan& scan = this_threads_scan;
  CopyUntilMarker(
      {reinterpret_cast<const char*>(info.src->next_input_byte), info.src->bytes_in_buffer},
      scan.data);
  scan.data.append(kPadding, '\0');
  scan.reader = {scan.data.data()};
  scan.reader.Refill();
  scan.last_dc = {};
  for (int i = 0; i < info.comps_in_scan; ++i) {
    const jpeg_component_info& component = *info.cur_comp_info[i];
    scan.dc[component.dc_tbl_no].Fill(*info.dc_huff_tbl_ptrs[component.dc_tbl_no], /*is_dc=*/true);
    scan.ac[component.ac_tbl_no].Fill(*info.ac_huff_tbl_ptrs[component.ac_tbl_no], /*is_dc=*/false);
  }
  info.entropy->decode_mcu = DecodeMcu;
}

}  // namespace lockstep
