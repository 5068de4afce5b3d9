#include "distributed/meeting/network.h"

#include <gtest/gtest.h>

#include "distributed/meeting/endpoint.h"

namespace lockstep {
namespace {

constexpr std::chrono::seconds kPatient(30);

TEST(NetworkTest, ConnectsOnlyWhileSomethingListens) {
  Listener listener = Listen({});
  const FileDescriptor socket = Connect("127.0.0.1", listener.port, kPatient);
  EXPECT_EQ(PeerAddress(socket), "127.0.0.1");
  listener.socket = FileDescriptor();
  EXPECT_FALSE(Connect("127.0.0.1", listener.port, kPatient).valid());
}

}  // namespace
}  // namespace lockstep
