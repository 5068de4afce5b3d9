#include "distributed/meeting/rendezvous.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <future>

#include "distributed/base/file_text.h"
#include "distributed/meeting/endpoint.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

constexpr std::chrono::seconds kPatient(60);

void ExpectTwoRanksMeet(const Endpoint& endpoint, FileDescriptor listener) {
  auto peer = std::async(std::launch::async,
                         [&] { return Rendezvous({endpoint, 1, 2, {}, kPatient}, {}); });
  const Meeting first = Rendezvous({endpoint, 0, 2, {}, kPatient}, std::move(listener));
  const Meeting second = peer.get();
  EXPECT_EQ(second.topology.local_rank, 1);
  EXPECT_EQ(second.topology.local_size, 2);
  EXPECT_FALSE(second.store->check({"key"}));
  first.store->set("key", "value");
  EXPECT_EQ(second.store->get_to_str("key"), "value");
}

TEST(RendezvousTest, MeetsOverTcp) {
  Listener listener = Listen({});
  ExpectTwoRanksMeet({.port = listener.port}, std::move(listener.socket));
}

TEST(RendezvousTest, MeetsInAFileThatEarlierJobsUsed) {
  for (int job = 0; job < 3; ++job) ExpectTwoRanksMeet({.file = TestFolder() / "store"}, {});
}

TEST(RendezvousTest, SaysWhereItWaitedForRankZero) {
  const int port = Listen({}).port;
  EXPECT_THAT([&] { Rendezvous({{.port = port}, 1, 3, {}, std::chrono::milliseconds(50)}, {}); },
              testing::ThrowsMessage<std::runtime_error>(
                  testing::HasSubstr("for rank 0 at tcp://127.0.0.1:" + std::to_string(port))));
}

TEST(RendezvousTest, RefusesAMissingFolderAndAFileThatIsNoStore) {
  EXPECT_INPUT_ERROR(Rendezvous({{.file = TestFolder() / "no/store"}}, {}), "No such file");
  WriteTestFile(TestFolder() / "notes", "some notes");
  EXPECT_INPUT_ERROR(Rendezvous({{.file = TestFolder() / "notes"}}, {}), "is not a store");
  EXPECT_EQ(FileText(TestFolder() / "notes"), "some notes");
}

}  // namespace
}  // namespace lockstep
