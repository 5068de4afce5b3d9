// Finds the backbone in a weights file: a checkpoint of an image trainer or of another program, or
// a bare network from torchvision, timm or transformers.
#ifndef LOCKSTEP_MODELS_VISION_BACKBONE_FILE_H_
#define LOCKSTEP_MODELS_VISION_BACKBONE_FILE_H_

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/io/value.h"
#include "models/repository/lora.h"
#include "models/vision/backbone.h"
#include "models/vision/image_size.h"
#include "models/vision/model_source.h"
#include "models/vision/stated_architecture.h"
#include "models/weights/weights_file.h"

namespace lockstep {

struct BackboneFile {
  // `wanted_prefix`, such as "encoder_k", overrides the choice. By default it is as
  // PreferredNetworks says. These throw an InputError that names the file.
  explicit BackboneFile(const ModelSource& source, std::string_view wanted_prefix = "")
      : BackboneFile(OpenWeights(source.weights, source.adapter), wanted_prefix, source) {}
  explicit BackboneFile(const std::filesystem::path& path, std::string_view wanted_prefix = "")
      : BackboneFile(WeightsFile(path), wanted_prefix) {}
  explicit BackboneFile(WeightsFile weights, std::string_view wanted_prefix = "",
                        ModelSource source = {});

  // Returns the one that the model's config or checkpoint describes, or else works it out from the
  // tensors and from `named`, the user's --arch, if there is one. Its image size is the one that
  // the model was trained at. Throws InputError if none fits.
  Architecture DetectArchitecture(const Architecture* named = nullptr) const;

  // Logs which network was taken, if there was a choice, and what is assumed of another program's.
  void Announce(const Architecture& architecture) const;

  // Gives `network` the file's backbone, and leaves its head alone. Throws InputError.
  void LoadInto(const Backbone& network) const;

  // Returns false for group and instance norm, and for a family with LayerNorm.
  bool HasBatchNorm() const;

  // Returns the median, over the convolutions, of the root mean square of their weights.
  double KernelRms() const;
  // Throws InputError unless HasBatchNorm() is as expected, in a family that has a choice of norms.
  void RequireNorm(bool batch_norm) const;

  // Returns the classifier's number of outputs, or 0 if there is none.
  int64_t outputs() const;
  // Returns text such as "no classifier", for a file whose outputs() are 0.
  std::string WhyNoClassifier() const;

  // For a program that wants only features. A distilled DeiT then gives its usual ones.
  void DropClassifier() { classifier.clear(); }

  // Returns those of `training_flags` that say how images are read, and differ from the defaults.
  Value::Dict ReadingFlags() const;

  // Returns what a bare export says of itself, as WeightsFile::Description reads it.
  std::string DescribeBare(const Architecture& architecture) const;

  // Returns a name for each output, which is its number where `classes` has none.
  std::vector<std::string> OutputNames() const;

  WeightsFile file;
  std::string name;  // It is for messages.
  const BackboneFamily* family = nullptr;
  Value::Dict model;     // The whole state dictionary, unwrapped.
  std::string prefix;    // The backbone's prefix within it, which is empty or ends in a dot.
  Value::Dict backbone;  // The tensors under that prefix, without the head.
  std::vector<std::string> others;  // The prefixes of the file's other backbones.
  std::vector<std::string>
      state_keys;  // If the file has several sets of weights, the first of these was taken.
  std::vector<std::string> unused;  // The modules that are part of no backbone and no classifier.
  // Its weight and bias, if the backbone's head is one. A regressor's have its scale folded in.
  Value::Dict classifier;
  std::vector<std::string> classes;  // There are none, or one for each of the first outputs.
  std::optional<Architecture> described;
  StatedArchitecture stated;
  std::optional<int64_t> heads;      // The user's --num_heads.
  bool has_two_classifiers = false;  // `classifier` joins a distilled DeiT's.
  std::optional<Size> trained_size;  // Only Lockstep's checkpoints give this.
  Value training_flags;              // Lockstep's checkpoints and exports give these, by name.
  Value::Dict task;                  // It has the problem_type and kTaskKey, if the model does.
};

// A checkpoint's `task` holds the names of the classes escaped, because they need not be UTF-8.
void StoreClassNames(const std::vector<std::string>& names, Value& task);
std::vector<std::string> StoredClassNames(const Value& task);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_BACKBONE_FILE_H_
