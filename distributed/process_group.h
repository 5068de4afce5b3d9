#ifndef LOCKSTEP_DISTRIBUTED_PROCESS_GROUP_H_
#define LOCKSTEP_DISTRIBUTED_PROCESS_GROUP_H_

#include <chrono>
#include <functional>
#include <string>
#include <torch/csrc/distributed/c10d/ProcessGroup.hpp>
#include <vector>

#include "distributed/base/topology.h"
#include "distributed/collectives.h"
#include "distributed/meeting/shared_config.h"

namespace lockstep {

// The back ends cannot tell a slow peer from a stuck one, so their own timeout on a collective is
// very long. The watchdog enforces the real one.
inline constexpr std::chrono::hours kBackendTimeout(24 * 7);

// Wraps c10d's process group with the collectives that Lockstep uses. Use it from one thread. In a
// world of one rank, the collectives on tensors use no back end. In a Recording, those of
// Collectives stay outside its graphs.
class ProcessGroup final : public Collectives {
 public:
  // Connects the ranks through Gloo, for tensors on any device. This rank listens at `address`.
  ProcessGroup(const c10::intrusive_ptr<c10d::Store>& store, const Topology& topology,
               const std::string& address, const std::function<void()>& on_thread_start);

  // Connects `nccl`, which from now on takes the tensors on GPUs.
  void UseNccl(const c10::intrusive_ptr<c10d::Backend>& nccl, c10::Device device);
  // Waits for all ranks, and then shuts the back ends down.
  void Shutdown();

  int rank() const override { return group_->getRank(); }
  int size() const override { return group_->getSize(); }
  void AllReduceSum(const at::Tensor& tensor) override;
  void Broadcast(at::TensorList tensors) override;
  at::Tensor AllGather(const at::Tensor& rows, int64_t total_rows) override;
  at::Tensor AllToAll(const at::Tensor& rows, std::vector<int64_t> send_counts,
                      std::vector<int64_t> receive_counts) override;

  // Starts an asynchronous AllReduceSum. Do not touch `tensor` until the result's wait() returns.
  c10::intrusive_ptr<c10d::Work> StartAllReduceSum(const at::Tensor& tensor);

  // These carry control messages, which go through the CPU and so never wait for a GPU.
  std::vector<int64_t> AllReduceMax(const std::vector<int64_t>& values);
  // Starts an asynchronous AllReduceMax. Calling the result waits for it.
  std::function<std::vector<int64_t>()> StartAllReduceMax(const std::vector<int64_t>& values);
  std::string BroadcastText(std::string_view text, int root);  // Returns the root's text.
  std::vector<std::string> AllGatherText(const std::string& text);
  // Throws an InputError on all ranks, which names what differs, unless all give the same config.
  void RequireAgreement(const SharedConfig& config) {
    RequireSameConfig(AllGatherText(EncodeSharedConfig(config)));
  }
  void Barrier();

  const c10::intrusive_ptr<c10d::ProcessGroup>& c10d() const { return group_; }

 private:
  c10::intrusive_ptr<c10d::ProcessGroup> group_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_PROCESS_GROUP_H_
