#include "models/weights/weights_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "distributed/base/file_descriptor.h"
#include "models/weights/safetensors.h"
#include "models/weights/torch_reader.h"

namespace lockstep {
namespace {

SharedBytes Map(const std::filesystem::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file.valid() || fstat(file.get(), &status) != 0) throw InputError(LastSystemError());
  if (!S_ISREG(status.st_mode)) throw InputError("it is not a file; name the checkpoint itself");
  const size_t size = status.st_size;
  if (size == 0) return {};
  void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (data == MAP_FAILED) throw InputError(LastSystemError());
  return {{static_cast<const char*>(data), size},
          std::shared_ptr<void>(data, [size](void* start) { munmap(start, size); })};
}

}  // namespace

WeightsFile::WeightsFile(std::filesystem::path path) : path_(std::move(path)) {
  try {
    content_ = ParseWeights(bytes_ = Map(path_));
  } catch (const InputError& error) {
    throw InputError("cannot read ", path_.string(), ": ", error.what());
  }
}

WeightsFile::WeightsFile(std::filesystem::path path, SharedBytes bytes)
    : path_(std::move(path)), bytes_(std::move(bytes)), content_(ParseWeights(bytes_)) {}

Value ParseWeights(const SharedBytes& bytes) {
  if (IsSafetensors(bytes.view)) return ParseSafetensors(bytes);
  if (IsTorchFile(bytes.view)) return ParseTorchFile(bytes);
  if (bytes.view.empty()) throw InputError("it is empty");
  if (bytes.view.starts_with("version https://git-lfs")) {
    throw InputError("it is a Git LFS pointer; fetch the real file with `git lfs pull`");
  }
  if (bytes.view.starts_with("\x1f\x8b")) throw InputError("it is gzipped; unpack it first");
  throw InputError("it is neither a torch.save nor a safetensors file");
}

}  // namespace lockstep
