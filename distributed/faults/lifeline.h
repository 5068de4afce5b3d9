#ifndef LOCKSTEP_DISTRIBUTED_FAULTS_LIFELINE_H_
#define LOCKSTEP_DISTRIBUTED_FAULTS_LIFELINE_H_

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "distributed/base/fields.h"
#include "distributed/base/file_descriptor.h"

namespace lockstep {

// The connection between rank 0 and another rank, for short messages about the job itself. No
// tensor travels on it. The kernel closes it when a process ends, which is how a death is noticed
// at once, with any back end and outside any collective. No call blocks.
class Lifeline {
 public:
  Lifeline() = default;
  explicit Lifeline(FileDescriptor socket);

  // Returns false once the peer has closed the connection and all its messages have been received.
  bool open() const { return socket_.valid(); }
  const FileDescriptor& socket() const { return socket_; }

  // Bytes that the socket cannot take now are sent by later calls of Send and Receive.
  void Send(const Fields& message);
  std::optional<Fields> Receive();

 private:
  void Flush();

  FileDescriptor socket_;
  std::string received_;
  std::string unsent_;
};

// Returns a closed Lifeline if no connection is pending. `listener` must be non-blocking.
Lifeline Accept(const FileDescriptor& listener);

// Returns when one of the lifelines or other descriptors has something to read, or at `timeout`.
void AwaitInput(const std::vector<Lifeline>& lifelines, const std::vector<int>& others,
                std::chrono::milliseconds timeout);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_FAULTS_LIFELINE_H_
