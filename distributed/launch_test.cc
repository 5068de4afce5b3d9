#include "distributed/launch.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/types.h>

#include <torch/csrc/distributed/c10d/PrefixStore.hpp>

#include "distributed/meeting/endpoint.h"
#include "distributed/meeting/gloo_backend.h"
#include "testing/support/ranks.h"
#include "testing/support/relaunch.h"

namespace lockstep {
namespace {

using testing::HasSubstr;

TEST(LaunchTest, RanksKnowTheirPlaceAndThreads) {
  const JobOutcome outcome = RunJob(3, {.threads = 2}, [](const Rank& rank) {
    const bool right = rank.topology.local_rank == rank.group.rank() &&
                       rank.topology.local_size == 3 && at::get_num_threads() == 2;
    return right ? 0 : 1;
  });
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.errors, "");
}

TEST(LaunchTest, RunningOutOfMemorySuggestsTheFix) {
  const JobOutcome outcome = RunJob(2, {.memory_advice = "lower -b"}, [](const Rank&) {
    return static_cast<int>(at::empty({int64_t{1} << 50}).dim());
  });
  EXPECT_THAT(outcome.errors, HasSubstr("out of memory; lower -b\n"));
}

TEST(LaunchTest, OtherFailuresExitWithOne) {
  EXPECT_EQ(ReportFailures([]() -> int { throw std::runtime_error("broken"); }), 1);
}

// One process's view of a node's GPUs. As in CUDA, a thread that has selected none is on the first,
// and using a device creates a context on it.
class FakeGpus final : public Gpus {
 public:
  explicit FakeGpus(std::vector<std::string> visible) : visible_(std::move(visible)) {}

  int Count() override { return static_cast<int>(visible_.size()); }
  void Select(int index) override {
    const std::lock_guard lock(mutex_);
    current_[std::this_thread::get_id()] = index;
    contexts_.insert(index);
  }
  bool HasContext(int index) override { return contexts_.contains(index); }
  std::string Identity(int index) override { return visible_.at(index); }
  c10::intrusive_ptr<c10d::Backend> MakeNccl(const c10::intrusive_ptr<c10d::Store>& store,
                                             const Topology& topology,
                                             std::chrono::milliseconds timeout) override {
    nccl_device = Use();
    return MakeGlooBackend(c10::make_intrusive<c10d::PrefixStore>("nccl", store), topology,
                           "127.0.0.1", timeout);
  }

  // Returns the calling thread's device, or -1 if it selected none.
  int Use() {
    const std::lock_guard lock(mutex_);
    const auto found = current_.find(std::this_thread::get_id());
    contexts_.insert(found == current_.end() ? 0 : found->second);
    return found == current_.end() ? -1 : found->second;
  }
  const std::set<int>& contexts() const { return contexts_; }
  size_t threads() const { return current_.size(); }

  std::optional<int> nccl_device;

 private:
  std::vector<std::string> visible_;
  std::mutex mutex_;
  std::map<std::thread::id, int> current_;
  std::set<int> contexts_;
};

// Runs a job whose ranks are threads, each of which plans and launches as its own process would.
class DeviceOrderTest : public testing::TestWithParam<std::tuple<int, int, bool>> {};

TEST_P(DeviceOrderTest, TheDeviceComesFirstThenTheGroupThenThreads) {
  const auto [nodes, per_node, one_gpu_per_task] = GetParam();
  const std::string url = Endpoint{.port = Listen({}).port}.ToString();
  const auto run_rank = [&](int number) {
    const int node = number / per_node;
    const int local_rank = number % per_node;
    std::vector<std::string> visible;
    for (int gpu = 0; gpu < per_node; ++gpu) {
      if (!one_gpu_per_task || gpu == local_rank) visible.push_back(absl::StrCat(node, ":", gpu));
    }
    FakeGpus gpus(visible);
    LaunchPlan plan = PlanLaunch(
        {.world_size = nodes, .rank = node, .dist_url = url, .multiprocessing_distributed = true},
        {}, per_node);
    EXPECT_EQ(plan.first_rank + local_rank, number);
    plan.first_rank = number;
    plan.local_ranks = 1;
    plan.gpus = gpus.Count();

    const int expected = one_gpu_per_task ? 0 : local_rank;
    Launch(plan, {.threads = 1, .gpus = &gpus}, [&](const Rank& rank) {
      EXPECT_EQ(rank.device, c10::Device(c10::kCUDA, static_cast<c10::DeviceIndex>(expected)));
      if (plan.world_size == 1) {
        EXPECT_EQ(gpus.nccl_device, std::nullopt);
      } else {
        EXPECT_EQ(gpus.nccl_device, expected);
        EXPECT_EQ(rank.group.c10d()->getBoundDeviceId(), rank.device);
      }
      std::jthread([&] {
        rank.on_thread_start();
        EXPECT_EQ(gpus.Use(), expected);
      }).join();
      return 0;
    });
    EXPECT_EQ(gpus.contexts(), std::set{expected});
    EXPECT_EQ(gpus.threads(), 5U) << "this one, the watchdog's, Gloo's two and the one above";
  };
  std::vector<std::jthread> ranks;
  for (int number = 0; number < nodes * per_node; ++number) ranks.emplace_back(run_rank, number);
}

INSTANTIATE_TEST_SUITE_P(NodesAndGpus, DeviceOrderTest,
                         testing::Combine(testing::Values(1, 2), testing::Values(1, 4, 8),
                                          testing::Bool()));

TEST(LaunchTest, TwoNcclRanksOnOneGpuAreRefusedHoweverTheyNumberIt) {
  FakeGpus gpus({"same", "same"});
  const LaunchPlan plan = PlanLaunch({}, {}, 2);
  const RankOptions options{.arguments = RelaunchArguments(), .gpus = &gpus};
  if (!IsSpawnedRank()) testing::internal::CaptureStderr();
  EXPECT_EQ(Launch(plan, options, [](const Rank&) { return 0; }), 2);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("ranks 0 and 1 would share a GPU"));
}

}  // namespace
}  // namespace lockstep
