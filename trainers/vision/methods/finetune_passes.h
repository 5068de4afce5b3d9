#ifndef LOCKSTEP_TRAINERS_VISION_METHODS_FINETUNE_PASSES_H_
#define LOCKSTEP_TRAINERS_VISION_METHODS_FINETUNE_PASSES_H_
#include <filesystem>

#include "models/vision/backbone.h"
#include "trainers/engine/evaluator.h"
#include "trainers/recipes/tuning.h"
#include "trainers/vision/image_setup.h"
#include "trainers/vision/image_task.h"

// What fine-tuning does besides its updates. These communicate, unless they say otherwise.

namespace lockstep {

// Starts the head from the frozen features of the training images.
void FitClassifierHead(ImageSetup& setup, Backbone& backbone);

// Gives the head small random weights again, which only the run's seed decides. It does not
// communicate.
void RestartClassifierHead(const ImageSetup& setup, Backbone& backbone);

// Scores the validation set, on which it first calibrates the target.
ImageScore ScoreClassifier(ImageSetup& setup, const Tuning& tuning, Backbone& backbone);

// It is Task::test.
Evaluation TestClassifier(ImageSetup& setup, Backbone& backbone, const std::filesystem::path& best);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_METHODS_FINETUNE_PASSES_H_
