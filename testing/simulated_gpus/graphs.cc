#include "testing/simulated_gpus/graphs.h"

#include <c10/util/ScopeExit.h>
#include <torch/types.h>

#include <atomic>
#include <mutex>

#include "testing/simulated_gpus/census.h"
#include "testing/simulated_gpus/map_tensors.h"
#include "testing/simulated_gpus/memory.h"

namespace lockstep::simulated {
namespace {

std::vector<at::Tensor> TensorsIn(const c10::Stack& values) {
  std::vector<at::Tensor> tensors;
  for (const c10::IValue& value : values)
    MapTensors(value, [&](const at::Tensor& tensor) { return tensors.emplace_back(tensor); });
  return tensors;
}

// Keeps the address and the shape of each GPU tensor, and the value of each of the host's scalars.
c10::Stack Frozen(c10::Stack values, const std::string& name) {
  for (c10::IValue& value : values) {
    value = MapTensors(value, [&](const at::Tensor& tensor) {
      if (tensor.is_cuda()) return tensor.tensor_data();
      if (tensor.dim() > 0 || name == "aten::copy_")
        RefuseInGraph(name + " with a tensor of the host");
      at::Tensor copy = tensor.detach().clone();
      copy.unsafeGetTensorImpl()->set_wrapped_number(
          tensor.unsafeGetTensorImpl()->is_wrapped_number());
      return copy;
    });
  }
  return values;
}

struct RecordedCall {
  RunOperator run;
  c10::OperatorHandle op;
  c10::Stack arguments;
  std::vector<at::Tensor> results;
};

struct SimulatedGraph final : Graph {
  void Replay() override {
    Count(kGraph, "replay");
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    for (const RecordedCall& call : calls) {
      c10::Stack stack = call.arguments;
      call.run(call.op, &stack);
      const std::vector<at::Tensor> results = TensorsIn(stack);
      for (size_t i = 0; i < results.size(); ++i) {
        if (!results[i].is_alias_of(call.results[i]))
          OnHost(call.results[i]).copy_(OnHost(results[i]));
      }
    }
  }

  std::mutex mutex;  // The backward pass has a thread of its own.
  std::vector<RecordedCall> calls;
};

std::atomic<SimulatedGraph*> recording = nullptr;

}  // namespace

std::unique_ptr<Graph> RecordGraph(const std::function<void()>& work) {
  auto graph = std::make_unique<SimulatedGraph>();
  recording = graph.get();
  const auto end = c10::make_scope_exit([] { recording = nullptr; });
  work();
  return graph;
}

void RefuseInGraph(std::string_view what) {
  TORCH_CHECK(recording == nullptr, what, " is not permitted while a graph is recorded");
}

void RunAndRecord(RunOperator run, const c10::OperatorHandle& op, c10::Stack& stack) {
  SimulatedGraph* const graph = recording;
  if (graph == nullptr) return run(op, &stack);
  const int64_t first = std::ssize(stack) - std::ssize(op.schema().arguments());
  const c10::Stack arguments(stack.begin() + first, stack.end());
  run(op, &stack);
  // An output that was an argument has its size only now.
  RecordedCall call{run, op, Frozen(arguments, op.schema().name()),
                    TensorsIn(Frozen({stack.begin() + first, stack.end()}, op.schema().name()))};
  const std::lock_guard lock(graph->mutex);
  graph->calls.push_back(std::move(call));
}

}  // namespace lockstep::simulated
