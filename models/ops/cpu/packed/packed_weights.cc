#include "models/ops/cpu/packed/packed_weights.h"

namespace lockstep {
namespace {

thread_local PackedWeights* in_use = nullptr;

}  // namespace

PackedWeights::Use::Use(PackedWeights& weights) : outer_(std::exchange(in_use, &weights)) {}

PackedWeights::Use::~Use() { in_use = outer_; }

const PackedWeights* PackedWeights::InUse() { return in_use; }

bool PackedWeights::Quantizes() {
  return in_use != nullptr && in_use->quantizes_ && !at::GradMode::is_enabled();
}

std::shared_ptr<const void> PackedWeights::Find(
    const at::Tensor& parameter, Form form,
    const std::function<std::shared_ptr<const void>()>& pack) {
  if (in_use == nullptr) return pack();
  const std::lock_guard lock(in_use->mutex_);
  Entry& entry = in_use->entries_[{parameter.const_data_ptr(), form}];
  // A moving average may change within an update.
  if (!entry.packed || entry.version != parameter._version())
    entry = {parameter, parameter._version(), pack()};
  return entry.packed;
}

}  // namespace lockstep
