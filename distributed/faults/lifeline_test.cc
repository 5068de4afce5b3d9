#include "distributed/faults/lifeline.h"

#include <gtest/gtest.h>
#include <sys/socket.h>

#include <array>

namespace lockstep {
namespace {

TEST(LifelineTest, DeliversWholeMessagesAndThenTheClose) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  Lifeline sender{FileDescriptor(ends[0])};
  Lifeline receiver{FileDescriptor(ends[1])};
  EXPECT_FALSE(receiver.Receive());

  const Fields longer_than_the_socket_holds = {"roster", std::string(1 << 19, 'x')};
  sender.Send(longer_than_the_socket_holds);
  std::optional<Fields> message;
  while (!(message = receiver.Receive())) sender.Receive();
  EXPECT_TRUE(message == longer_than_the_socket_holds);

  sender.Send({"last\nwords"});
  sender = Lifeline();
  EXPECT_EQ(receiver.Receive(), Fields{"last\nwords"});
  EXPECT_FALSE(receiver.Receive());
  EXPECT_FALSE(receiver.open());
}

}  // namespace
}  // namespace lockstep
