#include "distributed/faults/lifeline.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>

namespace lockstep {
namespace {

constexpr size_t kLongestMessage = size_t{16} << 20;  // No real rank sends more.

}  // namespace

Lifeline::Lifeline(FileDescriptor socket) : socket_(std::move(socket)) {
  const int on = 1;
  if (open()) setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
}

void Lifeline::Send(const Fields& message) {
  if (!open()) return;
  unsent_ += JoinFields(message) + "\n";
  Flush();
}

void Lifeline::Flush() {
  if (unsent_.empty()) return;
  const ssize_t sent =
      send(socket_.get(), unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent > 0) unsent_.erase(0, sent);  // A failure shows when receiving.
}

std::optional<Fields> Lifeline::Receive() {
  while (open()) {
    Flush();
    if (const size_t end = received_.find('\n'); end != std::string::npos) {
      Fields message = SplitFields(std::string_view(received_).substr(0, end));
      received_.erase(0, end + 1);
      return message;
    }
    std::array<char, 4096> bytes{};
    const ssize_t count = recv(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) break;
    if (count > 0 && received_.size() < kLongestMessage) {
      received_.append(bytes.data(), count);
    } else {
      socket_ = FileDescriptor();
    }
  }
  return std::nullopt;
}

Lifeline Accept(const FileDescriptor& listener) {
  return Lifeline(FileDescriptor(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)));
}

void AwaitInput(const std::vector<Lifeline>& lifelines, const std::vector<int>& others,
                std::chrono::milliseconds timeout) {
  std::vector<pollfd> sources;
  for (const Lifeline& lifeline : lifelines) {
    if (lifeline.open()) sources.push_back({lifeline.socket().get(), POLLIN, 0});
  }
  for (const int fd : others) sources.push_back({fd, POLLIN, 0});
  poll(sources.data(), sources.size(), static_cast<int>(timeout.count()));
}

}  // namespace lockstep
