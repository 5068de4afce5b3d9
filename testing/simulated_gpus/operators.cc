// Runs every operator on GPU tensors: checks its devices and streams, counts it, and has a CPU
// kernel or a stand-in compute it on the same memory.

#include <ATen/EmptyTensor.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/unfold_native.h>
#include <ATen/ops/view_native.h>
#include <torch/library.h>
#include <torch/types.h>

#include "testing/cuda_emulator/cuda_emulator.h"
#include "testing/simulated_gpus/census.h"
#include "testing/simulated_gpus/devices.h"
#include "testing/simulated_gpus/generator.h"
#include "testing/simulated_gpus/graphs.h"
#include "testing/simulated_gpus/map_tensors.h"
#include "testing/simulated_gpus/memory.h"
#include "testing/simulated_gpus/stand_in.h"

namespace lockstep::simulated {
namespace {

bool IsOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return name.starts_with("aten::") && std::ranges::count(names, name.substr(6)) > 0;
}

// The host needs their results, or the size of their results, before it can go on.
bool ReadsBack(std::string_view name) {
  return IsOneOf(name, {"_local_scalar_dense", "equal", "nonzero", "masked_select", "bincount",
                        "_unique2", "unique_consecutive", "unique_dim", "repeat_interleave"});
}

// A GPU adds up 16-bit products in float32. Most CPUs are also far faster that way.
bool IsProduct(std::string_view name) {
  return IsOneOf(name, {"mm", "addmm", "bmm", "mv", "convolution", "convolution_backward"});
}

// One call of an operator. Its arguments, and then its results, are at the top of the stack.
class Call {
 public:
  Call(const c10::OperatorHandle& op, c10::Stack& stack)
      : op_(op),
        schema_(op.schema()),
        name_(schema_.name()),
        stack_(stack),
        first_(stack.size() - schema_.arguments().size()) {}

  void Run() {
    const c10::DeviceGuard guard(FindDevice());
    const c10::Stream stream = CurrentStream(CurrentDevice());
    const bool waits = ReadsBack(name_) || IsBlockingCopy();
    TORCH_CHECK(name_ != "aten::set_", "set_ is not simulated");
    UseDevice(stream.device());
    AllStreams().Launch(IdOf(stream));
    MoveArgumentsToHost(stream);

    const int64_t launched = emulator::Launches();
    Compute();
    const int64_t launches = std::max<int64_t>(1, emulator::Launches() - launched);
    AllStreams().Launch(IdOf(stream), launches - 1);
    Count(kCall, name_);
    MoveResultsToDevice();
    if (waits) Synchronize(stream, name_);
  }

 private:
  std::span<c10::IValue> values() const { return std::span(stack_).subspan(first_); }
  bool Writes(size_t argument) const {
    const c10::AliasInfo* const alias = schema_.arguments()[argument].alias_info();
    return alias != nullptr && alias->isWrite();
  }

  // A CPU tensor may be a copy's other end, an index, or a scalar that is only read.
  bool MayBeOnCpu(size_t argument, const at::Tensor& tensor) const {
    const std::string& name = schema_.arguments()[argument].name();
    if (name_ == "aten::copy_" || name == "indices") {
      return IsOneOf(name_, {"copy_", "index", "_index_put_impl_"});
    }
    if (name_.starts_with("aten::_fused_")) return name == "lr";
    return name_.starts_with("aten::") && !name_.starts_with("aten::_amp_") && tensor.dim() == 0 &&
           !Writes(argument);
  }

  c10::Device FindDevice() const {
    std::optional<c10::Device> device;
    for (size_t i = 0; i < values().size(); ++i) {
      if (values()[i].isDevice()) device = values()[i].toDevice();
      MapTensors(values()[i], [&](const at::Tensor& tensor) {
        if (tensor.is_cuda() && !device) device = tensor.device();
        TORCH_CHECK(tensor.is_cuda() ? tensor.device() == device : MayBeOnCpu(i, tensor),
                    "Expected all tensors to be on the same device, but in ", name_, ", ",
                    schema_.arguments()[i].name(), " is on ", tensor.device());
        return tensor;
      });
    }
    return device.value_or(CurrentDevice());
  }

  // Only a copy that is asked not to block, and whose host end is pinned, leaves the host free.
  bool IsBlockingCopy() const {
    if (name_ != "aten::copy_") return false;
    const at::Tensor& host = values()[values()[0].toTensor().is_cpu() ? 0 : 1].toTensor();
    return host.is_cpu() && host.numel() > 0 &&
           !(values()[2].toBool() && IsPinned(host.storage().data()));
  }

  void MoveArgumentsToHost(const c10::Stream& stream) {
    for (size_t i = 0; i < values().size(); ++i) {
      c10::IValue& value = values()[i];
      if (value.isDevice()) value = c10::Device(c10::kCPU);
      if (schema_.arguments()[i].name() == "generator") {
        value = OnHost(value.isNone() ? DefaultGenerator(stream.device()) : value.toGenerator());
      }
      value = MapTensors(value, [&](const at::Tensor& tensor) {
        if (tensor.is_cuda()) NoteUse(tensor, stream, Writes(i), name_);
        for (const auto& [known, alias] : aliases_) {
          if (known.is_same(tensor)) return alias;
        }
        return aliases_.emplace_back(tensor, tensor.is_cuda() ? OnHost(tensor) : tensor).second;
      });
    }
  }

  void Compute() {
    if (const auto stand_in = StandIns().find(name_); stand_in != StandIns().end()) {
      const Results results =
          stand_in->second({schema_, c10::ArrayRef(values().data(), values().size()),
                            OnHost(DefaultGenerator(CurrentDevice()))});
      stack_.resize(first_);
      stack_.insert(stack_.end(), results.begin(), results.end());
      return;
    }
    const at::ScalarType type = aliases_.empty() ? at::kFloat : aliases_[0].second.scalar_type();
    const bool widens =
        IsProduct(name_) && !schema_.is_mutable() && c10::isReducedFloatingType(type);
    const auto convert = [&](at::ScalarType from, at::ScalarType to) {
      for (c10::IValue& value : values()) {
        value = MapTensors(value, [&](const at::Tensor& tensor) {
          TORCH_CHECK(tensor.scalar_type() == from, name_, " mixes ", from, " and ",
                      tensor.dtype());
          return tensor.to(to);
        });
      }
    };
    if (widens) convert(type, at::kFloat);
    op_.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), &stack_);
    if (widens) convert(at::kFloat, type);
  }

  void MoveResultsToDevice() {
    for (const auto& [tensor, alias] : aliases_) {
      if (alias.sizes() == tensor.sizes() && alias.strides() == tensor.strides()) continue;
      // The kernel has resized an output.
      c10::TensorImpl& output = *tensor.unsafeGetTensorImpl();
      if (alias.storage().nbytes() == tensor.storage().nbytes()) {
        output.set_sizes_and_strides(alias.sizes(), alias.strides());
      } else {
        output.set_storage_keep_dtype(OnDevice(alias, tensor.device()).storage());
        output.set_sizes_and_strides(alias.sizes(), alias.strides(), 0);
      }
    }
    for (c10::IValue& value : values()) {
      value = MapTensors(value, [&](const at::Tensor& result) {
        for (const auto& [tensor, alias] : aliases_) {
          if (alias.is_same(result)) return tensor;
        }
        return OnDevice(result, CurrentDevice());
      });
    }
  }

  const c10::OperatorHandle& op_;
  const c10::FunctionSchema& schema_;
  const std::string& name_;
  c10::Stack& stack_;
  size_t first_;
  std::vector<std::pair<at::Tensor, at::Tensor>> aliases_;  // Each argument, and it on the host.
};

void RunCall(const c10::OperatorHandle& op, c10::Stack* stack) { Call(op, *stack).Run(); }

void Dispatch(const c10::OperatorHandle& op, c10::Stack* stack) {
  RunAndRecord(RunCall, op, *stack);
}

torch::CppFunction OnTheHost() { return torch::CppFunction::makeFromBoxedFunction<Dispatch>(); }

at::Tensor Empty(at::IntArrayRef sizes, std::optional<at::ScalarType> type,
                 std::optional<at::Layout> /*layout*/, std::optional<at::Device> device,
                 std::optional<bool> /*pinned*/, std::optional<at::MemoryFormat> format) {
  const c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_generic(sizes, &DeviceAllocator(),
                                   c10::DispatchKeySet(c10::DispatchKey::CUDA),
                                   c10::dtype_or_default(type), format);
}

at::Tensor EmptyStrided(at::IntArrayRef sizes, at::IntArrayRef strides,
                        std::optional<at::ScalarType> type, std::optional<at::Layout> /*layout*/,
                        std::optional<at::Device> device, std::optional<bool> /*pinned*/) {
  const c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_strided_generic(sizes, strides, &DeviceAllocator(),
                                           c10::DispatchKeySet(c10::DispatchKey::CUDA),
                                           c10::dtype_or_default(type));
}

void RecordStreamOf(at::Tensor& tensor, at::Stream stream) {
  RecordStream(tensor.storage().data_ptr(), stream);
}

TORCH_LIBRARY_IMPL(_, CUDA, library) { library.fallback(OnTheHost()); }

TORCH_LIBRARY_IMPL(aten, CUDA, library) {
  // These launch nothing.
  library.impl("empty.memory_format", Empty);
  library.impl("empty_strided", EmptyStrided);
  library.impl("as_strided", at::native::as_strided_tensorimpl);
  library.impl("view", at::native::view);
  library.impl("_reshape_alias", at::native::_reshape_alias);
  library.impl("unfold", at::native::unfold);
  library.impl("record_stream", RecordStreamOf);

  // A generic kernel would win over the fallback, and make several calls where a GPU makes one. An
  // operator with a CPU kernel of its own has one for CUDA too.
  c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
    const c10::OperatorHandle op = dispatcher.findOp(name).value();
    const bool has_cuda_kernel =
        name.name.starts_with("aten::_foreach_") ||
        (name.overload_name.empty() &&
         IsOneOf(name.name, {"copy_", "convolution", "convolution_backward"})) ||
        (name.name.starts_with("aten::") && op.hasKernelForDispatchKey(c10::DispatchKey::CPU));
    if (has_cuda_kernel && name.name != "aten::_fused_sdp_choice" &&
        !op.hasKernelForDispatchKey(c10::DispatchKey::CUDA)) {
      library.impl(c10::toString(name).c_str(), OnTheHost());
    }
  }
}

}  // namespace
}  // namespace lockstep::simulated
