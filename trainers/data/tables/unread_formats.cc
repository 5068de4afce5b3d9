#include "trainers/data/tables/unread_formats.h"

#include <filesystem>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace lockstep {

std::string UnreadFormat(const std::filesystem::path& file) {
  constexpr std::pair<std::string_view, const char*> kFormats[] = {
      {".npy .npz", "a file of NumPy arrays"},
      {".h5 .hdf5", "an HDF5 file"},
      {".mat", "a MATLAB file"},
      {".pkl .pickle .pt .pth", "a Python pickle"},
      {".tfrecord .tfrecords .tfrec", "a TFRecord file"},
      {".rec", "an MXNet RecordIO file"},
      {".mdb", "an LMDB database"},
      {".db .sqlite .sqlite3", "a database"},
      {".arrow .feather", "an Arrow file"},
      {".xls .xlsb .ods .numbers", "a spreadsheet that is not .xlsx"},
      {".dcm .dicom", "a DICOM file"},
      {".nii .nii.gz", "a NIfTI file"},
      {".svs .ndpi", "a whole-slide image"},
      {".mp4 .avi .mov .mkv", "a video"},
      {".pdf .doc .docx", "a document"},
      {".7z .rar .xz .bz2 .zst", "a compressed file other than zip or gzip"}};
  for (const auto& [extensions, format] : kFormats) {
    for (const std::string_view extension : absl::StrSplit(extensions, ' ')) {
      if (absl::EndsWithIgnoreCase(file.native(), extension)) return format;
    }
  }
  return "";
}

}  // namespace lockstep
