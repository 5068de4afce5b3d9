#include "models/ssl/batch_shuffle.h"

#include <torch/types.h>

#include "distributed/gpus/recording.h"
#include "distributed/gpus/upload.h"

namespace lockstep {
namespace {

std::vector<int64_t> Inverse(const std::vector<int64_t>& permutation) {
  std::vector<int64_t> inverse(permutation.size());
  for (size_t i = 0; i < permutation.size(); ++i) inverse[permutation[i]] = i;
  return inverse;
}

std::vector<int64_t> ListOf(const at::Tensor& values) {
  return {values.const_data_ptr<int64_t>(), values.const_data_ptr<int64_t>() + values.numel()};
}

}  // namespace

BatchShuffle::BatchShuffle(const std::vector<int64_t>& order, Collectives& collectives,
                           c10::Device device)
    : collectives_(collectives),
      unshuffle_(Upload(Inverse(order), device)),
      counts_(at::zeros({2, collectives.size()}, at::kLong)) {
  auto counts = counts_.accessor<int64_t, 2>();
  const Share mine = collectives.ShareOf(std::ssize(order));
  std::vector<int64_t> sent;
  std::vector<int64_t> positions;  // Where the rows that arrive belong, by sender.
  for (int peer = 0; peer < collectives.size(); ++peer) {
    const Share theirs = ShareOf(std::ssize(order), peer, collectives.size());
    for (int64_t i = theirs.begin; i < theirs.end; ++i) {
      if (!mine.contains(order[i])) continue;
      sent.push_back(order[i] - mine.begin);
      ++counts[0][peer];
    }
    for (int64_t i = mine.begin; i < mine.end; ++i) {
      if (!theirs.contains(order[i])) continue;
      positions.push_back(i - mine.begin);
      ++counts[1][peer];
    }
  }
  sent_ = Upload(sent, device);
  if (collectives.size() > 1) received_ = Upload(Inverse(positions), device);
}

at::Tensor BatchShuffle::Shuffle(const at::Tensor& rows) const {
  at::Tensor sent = rows.index_select(0, sent_);
  if (collectives_.size() == 1) return sent;

  // The counts differ in every step, so a replay has to read them afresh.
  at::Tensor shuffled = at::empty_like(sent, at::MemoryFormat::Contiguous);
  OutsideGraphs([shuffle = *this, sent, shuffled]() mutable {
    const at::Tensor arrived =
        shuffle.collectives_.AllToAll(sent, ListOf(shuffle.counts_[0]), ListOf(shuffle.counts_[1]));
    at::index_select_out(shuffled, arrived, 0, shuffle.received_);
  });
  return shuffled;
}

at::Tensor BatchShuffle::GatherUnshuffled(const at::Tensor& rows) const {
  return collectives_.AllGather(rows, global_size()).index_select(0, unshuffle_);
}

}  // namespace lockstep
