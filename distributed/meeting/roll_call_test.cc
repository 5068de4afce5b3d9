#include "distributed/meeting/roll_call.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <future>
#include <mutex>

#include "testing/support/errors.h"

namespace lockstep {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class RollCallTest : public testing::Test {
 protected:
  std::future<Roster> Join(JoinRequest request) {
    request.timeout = std::min<std::chrono::milliseconds>(request.timeout, std::chrono::minutes(1));
    return std::async(std::launch::async, [this, request] {
      JoinDeadline deadline(request);
      return RollCall(request, store_, deadline);
    });
  }

  std::mutex mutex_;
  std::map<std::string, std::string> posted_;
  const KeyValueStore store_{[this](const std::string& key, const std::string& value) {
                               const std::lock_guard lock(mutex_);
                               posted_[key] = value;
                             },
                             [this](const std::string& key) {
                               const std::lock_guard lock(mutex_);
                               return posted_[key];
                             }};
};

TEST_F(RollCallTest, EachAttemptOnOneStoreGetsItsOwnId) {
  std::string earlier;
  for (int attempt = 0; attempt < 3; ++attempt) {
    auto second = Join({.rank = 1, .world_size = 2});
    second.wait_for(std::chrono::milliseconds(30));  // It finds the earlier notice first.
    const Roster first = Join({.rank = 0, .world_size = 2}).get();
    const Roster other = second.get();
    EXPECT_EQ(other.attempt, first.attempt);
    EXPECT_NE(std::exchange(earlier, first.attempt), first.attempt);
    EXPECT_EQ(other.hosts.size(), 2U);
    EXPECT_EQ(other.core_sharers, 2);
    EXPECT_EQ(other.address, "127.0.0.1");
  }
}

TEST_F(RollCallTest, ARepeatedRankEndsAll) {
  std::vector<std::future<Roster>> ranks;
  for (const int rank : {0, 1, 1}) ranks.push_back(Join({.rank = rank, .world_size = 3}));
  for (auto& rank : ranks) EXPECT_INPUT_ERROR(rank.get(), "rank 1 has already joined");
}

TEST_F(RollCallTest, ALatecomerIsTurnedAway) {
  const Roster whole = Join({}).get();
  for (const int rank : {0, 1}) {
    auto late = Join({.rank = rank, .world_size = 2});
    while (late.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready) Reject(whole);
    EXPECT_INPUT_ERROR(late.get(), "has already joined");
  }
}

TEST_F(RollCallTest, BothSidesHearOfAnotherConfig) {
  auto first = Join({.rank = 0, .world_size = 2, .config = {{"version", "1"}}});
  auto second = Join({.rank = 1, .world_size = 2, .config = {{"version", "2"}}});
  EXPECT_INPUT_ERROR(first.get(), "version is 2 on rank 1");
  EXPECT_INPUT_ERROR(second.get(), "version is 2 on rank 1");
}

TEST_F(RollCallTest, BothSidesHearOfAnotherWorldSize) {
  auto first = Join({.rank = 0, .world_size = 2});
  auto second = Join({.rank = 1, .world_size = 3});
  EXPECT_INPUT_ERROR(first.get(), "expects 3 ranks, but rank 0 expects 2");
  EXPECT_INPUT_ERROR(second.get(), "expects 3 ranks, but rank 0 expects 2");
}

TEST_F(RollCallTest, NamesWhoNeverCameAndWhoLeft) {
  auto first = Join({.rank = 0, .world_size = 4});
  auto second = Join({.rank = 1, .world_size = 4, .timeout = std::chrono::seconds(3)});
  EXPECT_THAT([&] { second.get(); },
              ThrowsMessage<std::runtime_error>(HasSubstr("for ranks 2, 3 at")));
  EXPECT_THAT([&] { first.get(); },
              ThrowsMessage<std::runtime_error>(testing::ContainsRegex("rank 1 on .* died")));
}

}  // namespace
}  // namespace lockstep
