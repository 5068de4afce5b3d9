#include "models/weights/output_scale.h"

#include <algorithm>
#include <utility>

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

Value::Dict OutputScale::TakenOutOf(Value::Dict state, const std::string& prefix) const {
  constexpr double kMostDeviations = 5;
  if (is_identity()) return state;

  const auto is_far = [&](const auto& entry) {
    return entry.first.AsString() == prefix + "bias" &&
           (Widened(entry.second) - mean).abs().max().item().toDouble() >
               kMostDeviations * deviation;
  };
  const OutputScale inverse = std::ranges::any_of(state, is_far)
                                  ? OutputScale{0, 0}
                                  : OutputScale{-mean / deviation, 1 / deviation};
  return inverse.FoldedInto(std::move(state), prefix);
}

}  // namespace lockstep
