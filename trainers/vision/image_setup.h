#ifndef LOCKSTEP_TRAINERS_VISION_IMAGE_SETUP_H_
#define LOCKSTEP_TRAINERS_VISION_IMAGE_SETUP_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "distributed/base/input_error.h"
#include "distributed/process_group.h"
#include "models/vision/image_size.h"
#include "trainers/data/image/data_request.h"
#include "trainers/data/image/datasets/image_source.h"
#include "trainers/data/image/datasets/listing.h"
#include "trainers/data/image/image_data.h"
#include "trainers/engine/task.h"
#include "trainers/optim/schedule.h"
#include "trainers/run/run_options.h"
#include "trainers/targets/target.h"
#include "trainers/vision/batch_layout.h"
#include "trainers/vision/eval/bad_images.h"
#include "trainers/vision/eval/features.h"
#include "trainers/vision/image_method.h"

namespace lockstep {

// The options that the image trainers share. The flags of the same names say what each means.
struct ImageOptions {
  DataRequest data;
  bool check_data = false;
  std::optional<int64_t> max_bad_images;
  std::filesystem::path knn_data;
  std::optional<double> val_fraction;
  std::optional<int64_t> labels_per_class;
  int64_t split_seed = 0;
  std::string pretrained;
  std::string model_prefix;
  std::optional<int64_t> num_heads;
  std::string teacher;
  bool names_architecture = false;  // The user has given the flag that names the backbone.
  double drop_path = 0;
  bool gradient_checkpointing = false;
  Option<Size> image_size = {Size::Square(224)};
  Option<bool> freeze_bn;
  int64_t head_only_steps = 0;
  ViewOverrides views;
  int workers = 0;
  // If they are set, they take the place of the two for each node.
  std::optional<int> workers_per_rank;
  std::optional<int64_t> batch_size_per_rank;
  Option<int64_t> batch_size = {256};
  bool batch_is_global = false;  // `batch_size` is for the whole job, as in MoCo v3's scripts.
  std::optional<int64_t> bn_groups;
  LrSchedule schedule;
  int64_t start_epoch = 0;
  double momentum = 0.9;
  double weight_decay = 0;
  int64_t eval_freq = 1;
};

struct ImageSetup;

// How a trainer reads its files, where that differs from the pre-trainers' way.
struct FileOptions {
  std::vector<std::string> classes;  // If given, the labels are the positions of these names.
  bool generates_data = false;       // It has as many generated images as ImageNet has photos.
  // It may replace the training set, or throw InputError.
  std::function<void(ImageData&)> adapt_data = [](ImageData&) {};
  // It sets the options that depend on the model and the data, once both are open.
  std::function<void(ImageSetup&)> apply_recipe = [](ImageSetup&) {};
};

// The opened files of an image trainer, and the sizes that follow from them.
struct ImageSetup {
  // Communicates, and throws InputError.
  ImageSetup(const TaskContext& task_context, const Checkpoint* resume, ImageOptions image_options,
             MethodSpec method_spec, const FileOptions& files = {});

  bool trains_batch_norm() const { return method.trains_batch_norm && !context.run.evaluate; }
  // Returns whether this is a pre-trainer whose result is held against its starting weights.
  bool improves_weights() const { return !method.supervised && (pretrained || has_start_score); }

  // Returns the names of the training set's classes, which are none if its labels are numbers.
  const std::vector<std::string>& classes() const {
    return options.data.list.scheme.has_one_class_a_row() ? data.train->classes()
                                                          : target->scheme().classes;
  }
  Size image_size() const { return architecture.input.image_size; }
  Sampler MakeSampler() const;
  Embedder MakeEmbedder(Backbone& backbone) const;
  // A test split that the user did not name must not stop a run, so this drops it with a warning.
  // It throws the error of one that was named.
  void LeaveOutTestSet(const InputError& error);
  // Takes the unreadable training images that this rank has found, and returns those that any has.
  // Communicates, and throws InputError once there have been too many.
  std::set<int64_t> ReportBadTrainingImages(const std::vector<BadImage>& found);

  TaskContext context;
  ProcessGroup& group;
  ImageOptions options;
  MethodSpec method;
  Architecture architecture;
  int workers;  // This rank's loader threads.
  ImageData data;
  // The loaders read these, which are the data's own sets unless a recipe has put a cache before
  // them.
  std::shared_ptr<const ImageSource> train_pixels, val_pixels;
  // OpenForClassifier sets these two, and a pre-trainer has neither. There are fewer names than
  // outputs if --cls adds some.
  std::shared_ptr<Target> target;
  std::vector<std::string> output_names;
  std::string fingerprint;
  std::string val_fingerprint;  // It is empty if nothing is scored.
  std::string listing;          // Rank 0 has it, encoded, unless this is a demo.
  BatchLayout layout;
  bool drops_last = true;
  bool layout_is_saved = false;  // It is that of the resumed run.
  std::optional<BackboneFile> pretrained;
  std::optional<BackboneFile> teacher;
  bool has_start_score = false;         // The resumed run has one.
  std::optional<BackboneFile> resumed;  // Only a classifier's checkpoint is opened so.
  std::vector<std::string> warnings;
  BadImages bad_images{group};
  std::set<int64_t> bad_training_images;
};

// Returns the request for a trainer's data.
DataRequest RequestFor(const ImageOptions& options, bool with_val, bool needs_labels,
                       bool evaluates);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_IMAGE_SETUP_H_
