#ifndef LOCKSTEP_MODELS_IO_REMOVED_ON_SIGNAL_H_
#define LOCKSTEP_MODELS_IO_REMOVED_ON_SIGNAL_H_
#include <filesystem>

namespace lockstep {

// While this object lives, SIGINT, SIGTERM and SIGHUP remove a file before they end the process.
// A signal that the process ignores or handles is left as it is.
class RemovedOnSignal {
 public:
  explicit RemovedOnSignal(std::filesystem::path path);
  RemovedOnSignal(const RemovedOnSignal&) = delete;
  RemovedOnSignal& operator=(const RemovedOnSignal&) = delete;
  ~RemovedOnSignal();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_IO_REMOVED_ON_SIGNAL_H_
