#include "distributed/meeting/network.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <climits>
#include <filesystem>
#include <fstream>
#include <memory>

#include "absl/strings/strip.h"

namespace lockstep {
namespace {

std::string Numeric(const sockaddr* address) {
  std::array<char, NI_MAXHOST> text{};
  getnameinfo(address, address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6),
              text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return std::string(absl::StripPrefix(text.data(), "::ffff:"));
}

std::string AddressOf(const FileDescriptor& socket, int (*ask)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  socklen_t size = sizeof(storage);
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  return ask(socket.get(), address, &size) == 0 ? Numeric(address) : "";
}

bool Connects(const FileDescriptor& fd, const addrinfo& to, std::chrono::milliseconds timeout) {
  if (connect(fd.get(), to.ai_addr, to.ai_addrlen) != 0 && errno != EINPROGRESS) return false;
  pollfd ready{fd.get(), POLLOUT, 0};
  if (poll(&ready, 1, static_cast<int>(timeout.count())) != 1 || ready.revents != POLLOUT)
    return false;
  // Trying a free local port often enough can connect a socket to itself, which takes the port.
  sockaddr_storage own{};
  socklen_t size = sizeof(own);
  getsockname(fd.get(), reinterpret_cast<sockaddr*>(&own), &size);
  if (std::string_view(reinterpret_cast<char*>(&own), size) !=
      std::string_view(reinterpret_cast<char*>(to.ai_addr), to.ai_addrlen)) {
    return true;
  }
  const linger reset{1, 0};
  setsockopt(fd.get(), SOL_SOCKET, SO_LINGER, &reset, sizeof(reset));
  return false;
}

std::vector<std::string> InterfaceAddresses() {
  std::vector<std::string> found;
  ifaddrs* list = nullptr;
  if (getifaddrs(&list) != 0) return found;
  for (const ifaddrs* each = list; each != nullptr; each = each->ifa_next) {
    const int family = each->ifa_addr != nullptr ? each->ifa_addr->sa_family : AF_UNSPEC;
    if ((each->ifa_flags & IFF_UP) != 0 && (family == AF_INET || family == AF_INET6)) {
      found.push_back(Numeric(each->ifa_addr));
    }
  }
  freeifaddrs(list);
  return found;
}

}  // namespace

FileDescriptor Connect(const std::string& host, int port, std::chrono::milliseconds timeout) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) return {};
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    FileDescriptor fd(socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (fd.valid() && Connects(fd, *each, timeout)) return fd;
  }
  return {};
}

std::string LocalAddress(const FileDescriptor& socket) { return AddressOf(socket, getsockname); }

std::string PeerAddress(const FileDescriptor& socket) { return AddressOf(socket, getpeername); }

bool IsLoopbackAddress(const std::string& address) {
  return address.starts_with("127.") || address == "::1";
}

std::vector<std::string> OutwardAddresses() {
  std::vector<std::string> addresses;
  for (const std::string& address : InterfaceAddresses()) {
    if (!IsLoopbackAddress(address) && !address.starts_with("fe80:")) addresses.push_back(address);
  }
  return addresses;
}

std::string HostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string LoopbackIdentity() {
  std::string boot = HostName();
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code no_namespaces;
  return boot + std::filesystem::read_symlink("/proc/self/ns/net", no_namespaces).string();
}

}  // namespace lockstep
