#ifndef LOCKSTEP_DISTRIBUTED_PROCESS_GROUP_H_
#define LOCKSTEP_DISTRIBUTED_PROCESS_GROUP_H_

#include <chrono>
#include <string>
#include <torch/csrc/distributed/c10d/ProcessGroup.hpp>

#include "distributed/collectives.h"
#include "distributed/launch_plan.h"
#include "distributed/rendezvous.h"

namespace lockstep {

// The connected ranks: c10d's process group, and the collectives on it. Use it from one thread.
class ProcessGroup final : public Collectives {
 public:
  // Connects the ranks that met. No later collective waits longer than `timeout`.
  ProcessGroup(const Meeting& meeting, Backend backend, std::chrono::milliseconds timeout);

  int rank() const override { return group_->getRank(); }
  int size() const override { return group_->getSize(); }
  void AllReduceSum(const at::Tensor& tensor) override;
  void Broadcast(at::TensorList tensors) override;
  at::Tensor AllGather(const at::Tensor& rows, int64_t total_rows) override;
  at::Tensor AllToAll(const at::Tensor& rows, std::vector<int64_t> send_counts,
                      std::vector<int64_t> receive_counts) override;

  // AllReduceSum in the background. Leave `tensor` alone until wait() on the result has returned.
  c10::intrusive_ptr<c10d::Work> StartAllReduceSum(const at::Tensor& tensor);

  // Control traffic, which goes through the CPU and so never waits for a GPU.
  std::vector<int64_t> AllReduceMax(const std::vector<int64_t>& values);
  std::string BroadcastText(const std::string& text, int root);  // Returns the root's.
  void Barrier();

  const c10::intrusive_ptr<c10d::ProcessGroup>& c10d() const { return group_; }

 private:
  c10::intrusive_ptr<c10d::ProcessGroup> group_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_PROCESS_GROUP_H_
