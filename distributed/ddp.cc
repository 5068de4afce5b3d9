#include "distributed/ddp.h"

#include <torch/types.h>

#include <ranges>
#include <torch/csrc/distributed/c10d/comm.hpp>
#include <torch/csrc/distributed/c10d/logger.hpp>
#include <torch/csrc/distributed/c10d/reducer.hpp>
#include <unordered_set>

#include "distributed/base/activity.h"
#include "distributed/gpus/recording.h"
#include "distributed/torch_version.h"

namespace lockstep {
namespace {

// Starts the reduction of each bucket, and waits for all of them at the last. Going through
// ProcessGroup lets the watchdog see them.
//
// The reducer gets futures that are already complete. A replay runs no reducer to wait for them,
// and Gloo's own futures order only the default stream after their copy back to a GPU.
class ReduceBucket final : public c10d::CppCommHookInterface<ProcessGroup*> {
 public:
  ReduceBucket(ProcessGroup& group, const DdpOptions& options)
      : CppCommHookInterface(&group), options_(options) {}

  c10::intrusive_ptr<c10::ivalue::Future> runHook(c10d::GradBucket& bucket) override {
    const at::Tensor gradients = bucket.getBufferRef();
    if (options_.average) gradients.div_(state_->size());
    OutsideGraphs([this, gradients, is_last = bucket.isLast()] {
      const at::Tensor sent =
          options_.compression ? gradients.to(*options_.compression) : gradients;
      started_.push_back({gradients, sent, state_->StartAllReduceSum(sent)});
      if (is_last) Finish();
    });
    const auto done = c10::make_intrusive<c10::ivalue::Future>(c10::TensorType::get());
    done->markCompleted(gradients);
    return done;
  }

 private:
  struct Reduction {
    at::Tensor gradients, sent;
    c10::intrusive_ptr<c10d::Work> work;
  };

  void Finish() {
    for (const auto& [gradients, sent, work] : std::exchange(started_, {})) {
      work->wait();
      if (!sent.is_same(gradients)) gradients.copy_(sent);
    }
  }

  DdpOptions options_;
  std::vector<Reduction> started_;
};

}  // namespace

DistributedDataParallel::DistributedDataParallel(torch::nn::Module& module, ProcessGroup& group,
                                                 const DdpOptions& options)
    : module_(module), group_(group), options_(options) {
  // Gradients become ready in about the reverse of the order of use.
  std::unordered_map<const void*, size_t> positions;
  for (const at::Tensor& parameter : options.order_of_use) {
    positions.emplace(parameter.unsafeGetTensorImpl(), positions.size());
  }
  std::vector<std::pair<std::string, at::Tensor>> named = module.named_parameters().pairs();
  std::ranges::stable_sort(
      named, {}, [&](const auto& item) { return positions[item.second.unsafeGetTensorImpl()]; });
  std::vector<at::Tensor> trained;
  std::unordered_map<size_t, std::string> names;
  std::unordered_set<const void*> seen;
  for (const auto& [name, parameter] : std::views::reverse(named)) {
    if (!parameter.requires_grad() || !seen.insert(parameter.unsafeGetTensorImpl()).second)
      continue;
    names[trained.size()] = name;
    trained.push_back(parameter);
  }
  TORCH_CHECK(!trained.empty(), "the model has no parameter that requires a gradient");
  if (group.size() == 1) return;

  NoteCollective("comparing the models");
  c10d::verify_params_across_processes(group.c10d(), trained, std::nullopt);
  group.Broadcast(module.parameters());
  SyncBuffers();

  const std::vector<bool> sparse(trained.size(), false);
  auto [buckets, limits] = c10d::compute_bucket_assignment_by_size(
      trained,
      {static_cast<size_t>(options.first_bucket_bytes), static_cast<size_t>(options.bucket_bytes)},
      sparse);
  reducer_ =
      MakeReducer(trained, buckets, group.c10d(), options.first_bucket_bytes, options.bucket_bytes,
                  options.find_unused_parameters, options.gradient_as_bucket_view, names);
  reducer_->register_comm_hook(std::make_unique<ReduceBucket>(group, options));
  logger_ = std::make_shared<c10d::Logger>(reducer_);
  reducer_->set_logger(logger_);
  // The reducer records the order of gradients, without bound, until it has rebuilt its buckets
  // once. Have it do that now, in our order.
  reducer_->push_rebuilt_params_for_all_indices();
  NoteCollective("settling the buckets");
  reducer_->rebuild_buckets();
}

DistributedDataParallel::~DistributedDataParallel() {
  outputs_->clear();
  if (reducer_) reducer_->remove_autograd_hooks();
}

at::Tensor DistributedDataParallel::Forward(const std::function<at::Tensor()>& forward) {
  if (!reducer_ || !torch::GradMode::is_enabled()) return forward();

  reducer_->check_finalized();  // Names the parameters that the last backward did not reach.
  if (options_.broadcast_buffers && buffers_due_) SyncBuffers();
  buffers_due_ = syncing_;
  if (!syncing_) return forward();

  reducer_->prepare_for_forward();
  at::Tensor output = forward();
  if (options_.find_unused_parameters && output.requires_grad()) {
    // A parameter is unused only if none of the forwards before this backward used it.
    outputs_->push_back(output);
    output.register_hook([weak = std::weak_ptr(outputs_)](const at::Tensor&) {
      if (const auto outputs = weak.lock()) outputs->clear();
    });
  }
  reducer_->prepare_for_backward(*outputs_);
  return output;
}

void DistributedDataParallel::SyncBuffers() { group_.Broadcast(module_.buffers()); }

}  // namespace lockstep
