#include "distributed/meeting/rendezvous.h"

#include <c10/util/Logging.h>
#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>
#include <thread>
#include <torch/csrc/distributed/c10d/FileStore.hpp>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>

#include "distributed/base/input_error.h"
#include "distributed/meeting/network.h"

namespace lockstep {
namespace {

using StorePointer = c10::intrusive_ptr<c10d::Store>;

// Gloo and NCCL wait in the store for each other's addresses. The watchdog bounds that wait.
constexpr std::chrono::hours kStoreTimeout(24 * 7);

// TCPStore warns of each address that has no name, and prints a stack trace with each error.
class QuietStore {
 public:
  QuietStore() {
    if (std::getenv("TORCH_CPP_LOG_LEVEL") == nullptr) FLAGS_caffe2_log_level = c10::GLOG_ERROR;
  }
  ~QuietStore() { FLAGS_caffe2_log_level = level_; }

 private:
  int level_ = FLAGS_caffe2_log_level;
};

// A FileStore holds length-prefixed keys and values, and reads forever if one is truncated.
bool IsWholeStore(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) return errno == ENOENT;
  flock(file.get(), LOCK_SH);  // FileStore takes this lock too.
  const off_t size = lseek(file.get(), 0, SEEK_END);
  off_t offset = 0;
  int strings = 0;
  for (uint32_t length = 0; pread(file.get(), &length, sizeof(length), offset) == sizeof(length);
       ++strings) {
    offset += static_cast<off_t>(sizeof(length) + length);
  }
  return offset == size && strings % 2 == 0;
}

StorePointer OpenFileStore(const std::string& file) {
  // FileStore would wait for the folder to appear.
  if (access(std::filesystem::path(file).parent_path().c_str(), W_OK) != 0) {
    throw InputError("cannot create ", file, ": ", LastSystemError(),
                     "; give --dist_url a file in a folder that every rank can write to");
  }
  if (!IsWholeStore(file)) {
    throw InputError(file, " is not a store, or is damaged; delete it, or give --dist_url another");
  }
  // With numWorkers=-1, FileStore never deletes the file. Otherwise the count that a killed job
  // left in it would make it delete the file too early.
  return c10::make_intrusive<c10d::FileStore>(file, /*numWorkers=*/-1);
}

StorePointer OpenTcpStore(const JoinRequest& request, FileDescriptor listener,
                          JoinDeadline& deadline) {
  const Endpoint& endpoint = request.endpoint;
  c10d::TCPStoreOptions options;
  options.port = endpoint.port;
  options.isServer = listener.valid();
  options.waitWorkers = false;
  options.timeout = request.timeout;
  if (listener.valid()) {
    options.masterListenFd = listener.Release();
    return c10::make_intrusive<c10d::TCPStore>(
        endpoint.IsLoopback() ? endpoint.host : Endpoint().host, options);
  }
  // TCPStore would retry too, but silently and with an ever longer back-off.
  for (std::chrono::milliseconds pause(5);;
       pause = std::min(2 * pause, std::chrono::milliseconds(200))) {
    const FileDescriptor probe = Connect(endpoint.host, endpoint.port, std::chrono::seconds(2));
    if (probe.valid()) return c10::make_intrusive<c10d::TCPStore>(PeerAddress(probe), options);
    deadline.Check(endpoint.served_by_launcher ? "torchrun's store" : "rank 0");
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace

Meeting Rendezvous(const JoinRequest& request, FileDescriptor listener) {
  const QuietStore quiet;
  JoinDeadline deadline(request);
  try {
    const StorePointer store = request.endpoint.file.empty()
                                   ? OpenTcpStore(request, std::move(listener), deadline)
                                   : OpenFileStore(request.endpoint.file);
    const KeyValueStore values{
        [&](const std::string& key, const std::string& value) { store->set(key, value); },
        [&](const std::string& key) { return store->check({key}) ? store->get_to_str(key) : ""; }};
    Roster roster = RollCall(request, values, deadline);
    store->setTimeout(kStoreTimeout);
    return {c10::make_intrusive<c10d::PrefixStore>("lockstep/" + roster.attempt, store),
            TopologyOf(request.rank, roster.hosts), std::move(roster)};
  } catch (const c10::DistError& error) {
    throw std::runtime_error(absl::StrCat("the store at ", request.endpoint.ToString(), " failed (",
                                          error.what_without_backtrace(),
                                          "); rank 0 has ended, or another program has that port"));
  }
}

}  // namespace lockstep
