#include "trainers/text/embedder/embedder_method.h"

#include <torch/types.h>

#include <algorithm>
#include <any>
#include <iterator>
#include <vector>

#include "distributed/base/activity.h"
#include "distributed/base/share.h"
#include "models/layers/recompute.h"
#include "models/ssl/gather.h"
#include "models/ssl/l2_normalize.h"
#include "models/ssl/sentence_losses.h"
#include "models/text/parts/packed_batch.h"
#include "trainers/engine/objective.h"
#include "trainers/text/embedder/embedder_data.h"

namespace lockstep {

Loss EmbedderMethod::Forward(const Inputs& inputs, const StepValues& /*values*/) {
  const at::Tensor all =
      EmbedAll(std::any_cast<const EmbedderBatch&>(inputs.indices));  // [texts, C]

  // The scale would magnify the rounding of a cosine in 16 bits.
  const c10::impl::ExcludeDispatchKeyGuard full_precision(c10::autocast_dispatch_keyset);
  at::Tensor total = all.new_zeros({});
  for (const int64_t dimension : loss_.dimensions) {
    const at::Tensor embeddings = L2Normalize(all.slice(1, 0, dimension));
    total = total + (loss_.kind == EmbedderLoss::Kind::kRanking
                         ? Ranking(embeddings, inputs.global_size, inputs.labels)
                         : OfScores(embeddings, inputs.labels));
  }
  return {total};
}

at::Tensor EmbedderMethod::EmbedAll(const EmbedderBatch& batch) {
  std::vector<at::Tensor> parts;
  for (const PackedBatch& mini_batch : batch.mini_batches) {
    const TensorFunction embed = [this, mini_batch](const auto& /*ids*/) {
      NoteProgress();
      return model_.forward(mini_batch);
    };
    parts.push_back(loss_.caches_gradients ? Recompute(embed, {mini_batch.ids}, model_.parameters())
                                           : embed({}));
  }
  const at::Tensor own = at::cat(parts);
  const at::Tensor padded = at::constant_pad_nd(own, {0, 0, 0, batch.slots - own.size(0)});
  return GatherWithGradients(padded, batch.slots * collectives_.size(), collectives_)
      .index_select(0, batch.order);
}

// The anchors are taken in blocks, so that cached gradients also bound the logits' memory.
at::Tensor EmbedderMethod::Ranking(const at::Tensor& embeddings, int64_t rows,
                                   const at::Tensor& classes) const {
  constexpr int64_t kAnchorsAtOnce = 1024;
  const Share mine = collectives_.ShareOf(rows);
  std::vector<at::Tensor> sums;
  for (int64_t first = mine.begin; first < mine.end || sums.empty(); first += kAnchorsAtOnce) {
    const int64_t end = std::min(mine.end, first + kAnchorsAtOnce);
    const TensorFunction block = [=, scale = loss_.scale](const std::vector<at::Tensor>& given) {
      const at::Tensor anchors = given[0].slice(0, first, end),
                       candidates = given[0].slice(0, rows);
      const at::Tensor places = at::arange(candidates.size(0), anchors.options().dtype(at::kLong));
      const at::Tensor positives = places.slice(0, first, end);
      at::Tensor excluded;  // Another text of the anchor's class is no negative.
      if (classes.defined()) {
        const at::Tensor own = classes.slice(0, first, end).unsqueeze(1);
        excluded = own.eq(classes.slice(0, rows)) & own.ge(0) & positives.unsqueeze(1).ne(places);
      }
      return RankingLoss(anchors, candidates, positives, excluded, scale);
    };
    sums.push_back(loss_.caches_gradients ? Recompute(block, {embeddings}, {})
                                          : block({embeddings}));
  }
  return at::stack(sums).sum() / rows;
}

// CoSENT is no sum over the pairs, so every rank takes an equal part of the whole.
at::Tensor EmbedderMethod::OfScores(const at::Tensor& embeddings, const at::Tensor& scores) const {
  const std::vector<at::Tensor> sides = embeddings.chunk(2);
  const at::Tensor cosines = (sides[0] * sides[1]).sum(1);
  const at::Tensor loss = loss_.kind == EmbedderLoss::Kind::kCosent
                              ? CosentLoss(cosines, scores, loss_.scale)
                              : at::mse_loss(cosines, scores.to(cosines.dtype()));
  return loss / collectives_.size();
}

std::vector<at::Tensor*> EmbedderMethod::TensorsOf(std::any& indices) const {
  auto& batch = std::any_cast<EmbedderBatch&>(indices);
  std::vector<at::Tensor*> tensors = {&batch.order};
  for (PackedBatch& mini_batch : batch.mini_batches)
    std::ranges::copy(mini_batch.Tensors(), std::back_inserter(tensors));
  return tensors;
}

}  // namespace lockstep
