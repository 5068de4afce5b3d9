#include "distributed/rendezvous.h"

#include <array>
#include <climits>
#include <filesystem>
#include <thread>
#include <torch/csrc/distributed/c10d/FileStore.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>

#include "absl/strings/str_join.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"

namespace lockstep {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kReminderInterval = std::chrono::seconds(15);

c10::intrusive_ptr<c10d::Store> OpenStore(const Endpoint& endpoint, int world_size,
                                          FileDescriptor listener,
                                          std::chrono::milliseconds timeout) {
  if (!endpoint.file.empty()) {
    // FileStore would wait for the folder to appear.
    if (access(std::filesystem::path(endpoint.file).parent_path().c_str(), W_OK) != 0) {
      throw InputError("cannot create ", endpoint.file, ": ", LastSystemError(),
                       "; give --dist_url a file in a folder that every rank can write to");
    }
    auto store = c10::make_intrusive<c10d::FileStore>(endpoint.file, world_size);
    store->setTimeout(timeout);
    return store;
  }
  c10d::TCPStoreOptions options;
  options.port = endpoint.port;
  options.isServer = listener.valid();
  options.waitWorkers = false;
  options.timeout = timeout;
  if (listener.valid()) options.masterListenFd = listener.Release();
  return c10::make_intrusive<c10d::TCPStore>(endpoint.host, options);
}

std::string HostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

void AwaitAll(c10d::Store& store, const std::vector<std::string>& keys, const Endpoint& endpoint,
              std::chrono::milliseconds timeout) {
  const auto describe_wait = [&] {
    std::vector<size_t> missing;
    for (size_t rank = 0; rank < keys.size(); ++rank) {
      if (!store.check({keys[rank]})) missing.push_back(rank);
    }
    return absl::StrCat("waiting for rank ", absl::StrJoin(missing, ", "), " at ",
                        endpoint.ToString());
  };
  const auto deadline = Clock::now() + timeout;
  auto reminder = Clock::now() + kReminderInterval;
  while (!store.check(keys)) {
    if (Clock::now() > deadline) throw std::runtime_error("gave up " + describe_wait());
    if (Clock::now() > reminder) {
      LogJobWarning("still " + describe_wait());
      reminder += kReminderInterval;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace

Meeting Rendezvous(const Endpoint& endpoint, int rank, int world_size, FileDescriptor listener,
                   std::chrono::milliseconds timeout) {
  auto store = OpenStore(endpoint, world_size, std::move(listener), timeout);
  if (store->add(absl::StrCat("joined/", rank), 1) != 1) {
    throw InputError("rank ", rank, " has already joined at ", endpoint.ToString(),
                     "; give each process its own --rank",
                     endpoint.file.empty() ? "" : ", or delete the file if an earlier job left it");
  }
  const std::string agreed = store->compareSet("world_size", "", std::to_string(world_size));
  if (agreed != std::to_string(world_size)) {
    throw InputError("this process expects ", world_size, " ranks, but the job at ",
                     endpoint.ToString(), " has ", agreed, "; give all the same --world_size");
  }

  std::vector<std::string> keys;
  for (int peer = 0; peer < world_size; ++peer) keys.push_back(absl::StrCat("node/", peer));
  store->set(keys[rank], HostName());
  AwaitAll(*store, keys, endpoint, timeout);
  std::vector<std::string> nodes;
  for (const auto& name : store->multiGet(keys)) nodes.emplace_back(name.begin(), name.end());
  const Topology topology = TopologyOf(rank, nodes);
  // Containers can share a host name and not a network, so the name alone decides only for a file.
  return {std::move(store), topology,
          topology.nodes == 1 && (endpoint.IsLoopback() || !endpoint.file.empty())};
}

}  // namespace lockstep
