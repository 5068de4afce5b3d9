#include "distributed/optimizer_shards.h"

#include <torch/types.h>

#include <algorithm>

#include "distributed/gpus/recording.h"

namespace lockstep {
namespace {

at::Tensor Flat(const at::Tensor& tensor) {
  return tensor.detach().as_strided({tensor.numel()}, {1});
}

// Returns flat views of `count` elements from `first` on, with the tensors taken end to end.
std::vector<at::Tensor> Run(at::TensorList tensors, int64_t first, int64_t count) {
  std::vector<at::Tensor> views;
  for (const at::Tensor& tensor : tensors) {
    const int64_t begin = std::max<int64_t>(0, first),
                  end = std::min(tensor.numel(), first + count);
    if (begin < end) views.push_back(Flat(tensor).slice(0, begin, end));
    first -= tensor.numel();
  }
  return views;
}

bool IsLaidOutAs(const at::Tensor& tensor, const at::Tensor& model) {
  if (tensor.sizes() != model.sizes()) return false;
  for (int64_t d = 0; d < model.dim(); ++d) {
    if (model.size(d) > 1 && tensor.stride(d) != model.stride(d)) return false;
  }
  return true;
}

}  // namespace

OptimizerShards::OptimizerShards(std::vector<at::Tensor> parameters, Collectives& collectives,
                                 int64_t chunk)
    : parameters_(std::move(parameters)), collectives_(collectives), chunk_(chunk) {
  for (const at::Tensor& parameter : parameters_) {
    TORCH_CHECK(parameter.is_non_overlapping_and_dense() &&
                    parameter.dtype() == parameters_[0].dtype() &&
                    parameter.device() == parameters_[0].device(),
                "sharded parameters must have one type and device, and no gaps in memory");
    starts_.push_back(starts_.back() + parameter.numel());
  }
}

at::Tensor OptimizerShards::Piece(size_t index, const at::Tensor& whole) const {
  TORCH_CHECK(IsLaidOutAs(whole, parameters_.at(index)),
              "a tensor is not laid out as its parameter is");
  const Share mine = collectives_.ShareOf(starts_.back());
  const auto within = [&](int64_t element) {
    return std::clamp<int64_t>(element - starts_[index], 0, whole.numel());
  };
  return Flat(whole).slice(0, within(mine.begin), within(mine.end));
}

void OptimizerShards::ExchangeParameters() const {
  // A recording would keep every chunk that is gathered, which is a copy of the model.
  OutsideGraphs([this] {
    std::vector<at::Tensor> pieces;
    for (size_t i = 0; i < parameters_.size(); ++i) pieces.push_back(Piece(i, parameters_[i]));
    Gather(pieces, parameters_);
  });
}

std::vector<at::Tensor> OptimizerShards::GatherState(at::TensorList pieces) const {
  std::vector<at::Tensor> wholes;
  for (size_t i = 0; collectives_.rank() == 0 && i < parameters_.size(); ++i)
    wholes.push_back(at::empty_like(parameters_[i], at::device(at::kCPU)));
  Gather(pieces, wholes);
  return wholes;
}

void OptimizerShards::Gather(at::TensorList pieces, at::TensorList wholes) const {
  const int ranks = collectives_.size();
  const int64_t total = starts_.back(), largest_share = (total + ranks - 1) / ranks;
  for (int64_t done = 0; done < largest_share; done += chunk_) {
    const int64_t size = std::min(chunk_, largest_share - done);
    std::vector<at::Tensor> mine = Run(pieces, done, size);
    // The shares differ by one element at most, and the back ends gather equal sizes.
    if (collectives_.ShareOf(total).size() < done + size)
      mine.push_back(parameters_[0].new_zeros({1}));
    const at::Tensor gathered = collectives_.AllGather(at::cat(mine).unsqueeze(0), ranks);
    if (wholes.empty()) continue;
    const at::Tensor all = gathered.to(wholes[0].device());
    std::vector<at::Tensor> targets, sources;
    for (int peer = 0; peer < ranks; ++peer) {
      const Share theirs = ShareOf(total, peer, ranks);
      int64_t offset = 0;
      for (const at::Tensor& target :
           Run(wholes, theirs.begin + done, std::min(size, theirs.size() - done))) {
        targets.push_back(target);
        sources.push_back(all[peer].narrow(0, offset, target.numel()));
        offset += target.numel();
      }
    }
    at::_foreach_copy_(targets, sources);
  }
}

}  // namespace lockstep
