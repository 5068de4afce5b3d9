#include "models/weights/state_dict.h"

#include <torch/types.h>

#include <map>

#include "distributed/base/input_error.h"

namespace lockstep {
namespace {

at::ScalarType ScalarTypeOf(const ElementType& type) {
  return c10::getStringToDtypeMap().at(std::string(type.name));
}

const ElementType& ElementTypeOf(const at::Tensor& tensor) {
  for (const ElementType& type : ElementTypes()) {
    if (ScalarTypeOf(type) == tensor.scalar_type()) return type;
  }
  TORCH_CHECK(false, "cannot save a tensor of type ", tensor.scalar_type());
}

}  // namespace

StoredTensor Store(const at::Tensor& tensor) {
  const auto dense = std::make_shared<at::Tensor>(at::empty(tensor.sizes(), tensor.scalar_type()));
  dense->copy_(tensor.detach());
  const std::string_view bytes(static_cast<const char*>(dense->const_data_ptr()), dense->nbytes());
  return StoredTensor::Dense(ElementTypeOf(tensor), tensor.sizes().vec(), {bytes, dense});
}

at::Tensor Restore(const StoredTensor& stored) {
  const std::string_view bytes = stored.bytes();
  const at::Tensor storage =
      at::empty({std::ssize(bytes) / stored.type().bytes}, ScalarTypeOf(stored.type()));
  bytes.copy(static_cast<char*>(storage.data_ptr()), bytes.size());
  return storage.as_strided(stored.sizes(), stored.strides());
}

void RestoreInto(const at::Tensor& target, const Value& value, std::string_view name) {
  const StoredTensor* stored = value.If<StoredTensor>();
  if (stored == nullptr) {
    const auto* unknown = value.If<Value::Unknown>();
    throw InputError("its entry ", name, " is not a plain tensor",
                     unknown ? ", but a " + unknown->type : "");
  }
  if (target.sizes() != at::IntArrayRef(stored->sizes())) {
    throw InputError("its tensor ", name, " has the shape ",
                     c10::str(at::IntArrayRef(stored->sizes())), ", but the model needs ",
                     c10::str(target.sizes()),
                     "; it is of another network, or was made with other settings");
  }
  target.detach().copy_(Restore(*stored));
}

torch::OrderedDict<std::string, at::Tensor> NamedState(const torch::nn::Module& module,
                                                       const std::string& prefix) {
  torch::OrderedDict<std::string, at::Tensor> state;
  for (const auto& own : {module.named_parameters(false), module.named_buffers(false)}) {
    for (const auto& item : own) state.insert(prefix + item.key(), item.value());
  }
  for (const auto& child : module.named_children()) {
    state.update(NamedState(*child.value(), prefix + child.key() + "."));
  }
  return state;
}

Value::Dict StateDict(const torch::nn::Module& module, const std::string& prefix) {
  Value::Dict state;
  for (const auto& item : NamedState(module, prefix)) {
    state.emplace_back(item.key(), Store(item.value()));
  }
  return state;
}

void LoadStateDict(const torch::nn::Module& module, const Value::Dict& state) {
  constexpr char kFix[] = "; it is of another network, or was made with other settings";
  std::map<std::string_view, const Value*> unused;
  for (const auto& [key, value] : state) unused[key.AsString()] = &value;
  for (const auto& item : NamedState(module)) {
    if (const auto entry = unused.extract(item.key())) {
      RestoreInto(item.value(), *entry.mapped(), item.key());
    } else if (!item.key().ends_with("num_batches_tracked")) {
      throw InputError("it lacks the tensor ", item.key(), kFix);
    }
  }
  if (!unused.empty()) {
    throw InputError("it has the tensor ", unused.begin()->first, ", which the model lacks", kFix);
  }
}

std::vector<std::string> LoadMatching(const torch::nn::Module& module, const Value::Dict& state) {
  const Value tensors = state;
  std::vector<std::string> others;
  for (const auto& item : NamedState(module)) {
    const Value* value = tensors.Find(item.key());
    const StoredTensor* stored = value != nullptr ? value->If<StoredTensor>() : nullptr;
    if (stored != nullptr && item.value().sizes() == at::IntArrayRef(stored->sizes())) {
      RestoreInto(item.value(), *value, item.key());
    } else {
      others.push_back(item.key());
    }
  }
  return others;
}

}  // namespace lockstep
