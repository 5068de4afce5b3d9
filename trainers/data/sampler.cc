#include "trainers/data/sampler.h"

#include <algorithm>
#include <utility>

#include "distributed/base/share.h"

namespace lockstep {

Sampler::Sampler(const SamplerOptions& options, Order order)
    : options_(options), order_of_(std::move(order)) {}

int64_t Sampler::steps_per_epoch() const {
  const int64_t batch = options_.global_batch_size;
  return (options_.size + (options_.drop_last ? 0 : batch - 1)) / batch;
}

BatchShare Sampler::At(int64_t step) {
  const int64_t epoch = step / steps_per_epoch();
  if (std::exchange(epoch_, epoch) != epoch) order_ = order_of_(epoch);
  const int64_t first = step % steps_per_epoch() * options_.global_batch_size;
  const int64_t size = std::min(options_.global_batch_size, options_.size - first);
  const Share share = ShareOf(size, options_.rank, options_.world_size);
  const auto batch = order_.begin() + first;
  return {epoch, {batch + share.begin, batch + share.end}, size};
}

}  // namespace lockstep
