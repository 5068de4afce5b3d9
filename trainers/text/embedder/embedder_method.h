#ifndef LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_METHOD_H_
#define LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_METHOD_H_

#include <ATen/core/Tensor.h>

#include <any>
#include <cstdint>
#include <utility>
#include <vector>

#include "distributed/collectives.h"
#include "models/text/sentence_encoder.h"
#include "trainers/engine/objective.h"
#include "trainers/engine/progress.h"
#include "trainers/recipes/text_recipe.h"
#include "trainers/text/embedder/embedder_data.h"

namespace lockstep {

struct EmbedderLoss {
  enum class Kind { kRanking, kCosent, kCosineMse };

  Kind kind = Kind::kRanking;
  double scale = 20;
  // The loss is the sum of those of the embeddings' first so many values (Kusupati et al., 2022).
  std::vector<int64_t> dimensions;
  // Each mini-batch is embedded without its activations, and again in the backward pass with the
  // same dropout (Gao et al., 2021).
  bool caches_gradients = false;
};

// Every rank embeds its share of the texts, and takes the loss of its share of the anchors against
// the whole global batch.
class EmbedderMethod final : public Objective {
 public:
  // The model and the collectives must outlive it.
  EmbedderMethod(SentenceEncoder& model, EmbedderLoss loss, TextRecipe recipe,
                 Collectives& collectives)
      : model_(model),
        loss_(std::move(loss)),
        recipe_(std::move(recipe)),
        collectives_(collectives) {}

  SentenceEncoder& model() override { return model_; }
  ScheduledValues Schedule(int64_t step) const override { return {recipe_.LrAt(step)}; }
  Loss Forward(const Inputs& inputs, const StepValues& values) override;
  std::vector<at::Tensor*> TensorsOf(std::any& indices) const override;
  Report Describe(const Progress& progress) override { return {progress.Line()}; }

 private:
  at::Tensor EmbedAll(const EmbedderBatch& batch);

  // These take the whole batch's embeddings at unit length, and return this rank's part of the
  // loss.
  at::Tensor Ranking(const at::Tensor& embeddings, int64_t rows, const at::Tensor& classes) const;
  at::Tensor OfScores(const at::Tensor& embeddings, const at::Tensor& scores) const;

  SentenceEncoder& model_;
  EmbedderLoss loss_;
  TextRecipe recipe_;
  Collectives& collectives_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_METHOD_H_
