#include "distributed/rendezvous.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <future>

#include "distributed/listener.h"
#include "testing/errors.h"
#include "testing/files.h"

namespace lockstep {
namespace {

constexpr auto kPatient = std::chrono::seconds(60);
constexpr auto kImpatient = std::chrono::milliseconds(50);

void ExpectTwoRanksMeet(const Endpoint& endpoint, FileDescriptor listener) {
  auto peer = std::async(std::launch::async,
                         [&] { return Rendezvous(endpoint, 1, 2, FileDescriptor(), kPatient); });
  const Meeting first = Rendezvous(endpoint, 0, 2, std::move(listener), kPatient);
  const Meeting second = peer.get();
  EXPECT_EQ(second.topology.local_rank, 1);
  EXPECT_EQ(second.topology.local_size, 2);
  first.store->set("key", "value");
  EXPECT_EQ(second.store->get_to_str("key"), "value");
}

TEST(RendezvousTest, MeetsOverTcp) {
  Listener listener = Listen({});
  ExpectTwoRanksMeet({.port = listener.port}, std::move(listener.socket));
}

TEST(RendezvousTest, MeetsInAFile) {
  ExpectTwoRanksMeet({.file = TestFolder() / "store"}, FileDescriptor());
}

TEST(RendezvousTest, NamesTheRanksThatNeverCame) {
  const Endpoint endpoint{.file = TestFolder() / "store"};
  EXPECT_THAT([&] { Rendezvous(endpoint, 1, 3, FileDescriptor(), kImpatient); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("for rank 0, 2 at")));
  EXPECT_INPUT_ERROR(Rendezvous(endpoint, 1, 3, FileDescriptor(), kImpatient), "already joined");
}

TEST(RendezvousTest, RefusesAnotherWorldSize) {
  Listener listener = Listen({});
  const Endpoint endpoint{.port = listener.port};
  const Meeting alone = Rendezvous(endpoint, 0, 1, std::move(listener.socket), kPatient);
  EXPECT_INPUT_ERROR(Rendezvous(endpoint, 1, 2, FileDescriptor(), kPatient), "expects 2 ranks");
}

TEST(RendezvousTest, RefusesAMissingFolder) {
  EXPECT_INPUT_ERROR(
      Rendezvous({.file = TestFolder() / "no/store"}, 0, 1, FileDescriptor(), kPatient),
      "No such file");
}

}  // namespace
}  // namespace lockstep
