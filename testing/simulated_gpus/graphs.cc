#include "testing/simulated_gpus/graphs.h"

#include <torch/types.h>

#include <map>
#include <ranges>

#include "testing/simulated_gpus/census.h"
#include "testing/simulated_gpus/devices.h"
#include "testing/simulated_gpus/generator.h"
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

  std::vector<RecordedCall> calls;
};

struct Capture {
  // Saves the whole of a tensor's memory, the first time that a call uses it.
  void Save(const at::Tensor& tensor) {
    const c10::Storage& storage = tensor.storage();
    if (!tensor.is_cuda() || WasAllocatedInCapture(tensor) || saved.contains(storage.data()))
      return;
    const std::span<std::byte> bytes = BytesOnHost(tensor);
    saved[storage.data()] = {tensor.tensor_data(), {bytes.begin(), bytes.end()}};
  }

  void Undo() {
    for (const auto& [tensor, bytes] : std::views::values(saved))
      std::ranges::copy(bytes, BytesOnHost(tensor).begin());
    generator.set_state(generator_state);
  }

  std::unique_ptr<SimulatedGraph> graph = std::make_unique<SimulatedGraph>();
  std::map<const void*, std::pair<at::Tensor, std::vector<std::byte>>> saved;
  at::Generator generator = OnHost(DefaultGenerator(CurrentDevice()));
  at::Tensor generator_state = generator.get_state();
};

thread_local std::optional<Capture> capture;
bool keeps_stale_images = false;

c10::IValue WithCopiedImages(const c10::IValue& argument) {
  return MapTensors(argument, [](const at::Tensor& tensor) {
    const bool is_input = tensor.dtype() == at::kByte && !WasAllocatedInCapture(tensor);
    return is_input ? OnDevice(OnHost(tensor), tensor.device()) : tensor;
  });
}

// Its graphs share no memory, so it has none to lend.
struct SimulatedPool final : GraphPool {
  void BeginCapture() override { capture.emplace(); }
  std::unique_ptr<Graph> EndCapture() override {
    Capture ended = std::exchange(capture, std::nullopt).value();
    ended.Undo();
    return std::move(ended.graph);
  }
  void Lend(const std::function<void()>& work) override { work(); }
  bool HasRoomToGrow() const override { return true; }
  std::set<size_t> LiveTensors() const override { return {}; }
};

}  // namespace

std::unique_ptr<GraphPool> MakeGraphPool() { return std::make_unique<SimulatedPool>(); }

bool IsCapturing() { return capture.has_value(); }

void KeepStaleImages() { keeps_stale_images = true; }

void RefuseInGraph(std::string_view what) {
  TORCH_CHECK(!IsCapturing(), what, " is not permitted while a graph is captured");
}

void RunAndRecord(RunOperator run, const c10::OperatorHandle& op, c10::Stack& stack) {
  if (!IsCapturing()) return run(op, &stack);
  const int64_t first = std::ssize(stack) - std::ssize(op.schema().arguments());
  c10::Stack arguments(stack.begin() + first, stack.end());
  if (keeps_stale_images) std::ranges::transform(arguments, arguments.begin(), WithCopiedImages);
  for (const at::Tensor& tensor : TensorsIn(arguments)) capture->Save(tensor);
  run(op, &stack);
  // An output that was an argument has its size only now.
  capture->graph->calls.push_back(
      {run, op, Frozen(arguments, op.schema().name()),
       TensorsIn(Frozen({stack.begin() + first, stack.end()}, op.schema().name()))});
}

}  // namespace lockstep::simulated
