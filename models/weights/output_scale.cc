#include "models/weights/output_scale.h"

#include "models/weights/state_dict.h"

namespace lockstep {
namespace {

constexpr char kKey[] = "output_scale";

// Weights that are stored in 16 bits could overflow.
at::Tensor Widened(const Value& stored) {
  const at::Tensor tensor = Restore(stored.AsTensor());
  return tensor.to(at::promote_types(tensor.scalar_type(), at::kFloat));
}

}  // namespace

OutputScale OutputScale::In(const Value& task) {
  const Value* const stored = task.Find(kKey);
  if (stored == nullptr) return {};
  return {stored->At("mean").AsNumber(), stored->At("deviation").AsNumber()};
}

void OutputScale::StoreIn(Value& task) const {
  if (!is_identity()) task.Set(kKey, Value::Dict{{"mean", mean}, {"deviation", deviation}});
}

Value::Dict OutputScale::FoldedInto(Value::Dict state, const std::string& prefix) const {
  if (is_identity()) return state;
  for (auto& [name, tensor] : state) {
    if (name.AsString() == prefix + "weight") tensor = Store(Widened(tensor) * deviation);
    if (name.AsString() == prefix + "bias") tensor = Store(Apply(Widened(tensor)));
  }
  return state;
}

}  // namespace lockstep
