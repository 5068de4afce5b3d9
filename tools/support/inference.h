// The flags and the set-up of the tools that run a model.
#ifndef LOCKSTEP_TOOLS_SUPPORT_INFERENCE_H_
#define LOCKSTEP_TOOLS_SUPPORT_INFERENCE_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/flags/declare.h"
#include "models/repository/repository.h"
#include "models/vision/backbone_file.h"
#include "trainers/cli/command_line.h"
#include "trainers/cli/flag_group.h"
#include "trainers/data/image/data_request.h"
#include "trainers/run/run_options.h"
#include "trainers/vision/eval/features.h"

extern lockstep::FlagGroup inference_flags;  // It starts with the argument for the data.

ABSL_DECLARE_FLAG(std::string, data);

namespace lockstep {

// Warns of flags that are for the other kind of model. It also logs the warnings
// that were noted before. Unless the tool `reads_labels`, the model says what a label is.
void CheckFlagsFit(CommandLine& flags, const FoundModel& model, bool reads_labels = false);

// These two are for a text model.
RunOptions InferenceOptionsFromFlags();
std::optional<int64_t> TextBatchFromFlags(const CommandLine& flags);

// Returns the first GPU, if there is one and --eval_precision is not int8, and has this process
// compute there and on all its cores.
c10::Device TakeDevice();

// Puts a model's backbone on that device, with the kernels that suit it.
struct Inference {
  // Throws InputError.
  explicit Inference(const BackboneFile& file);

  c10::Device device;
  std::shared_ptr<Backbone> backbone;
  Embedder embedder;
};

// Returns the request for the data. Unless flags say otherwise, images are read as in training.
DataRequest InferenceData(const BackboneFile& file,
                          const std::string& path = absl::GetFlag(FLAGS_data));

}  // namespace lockstep

#endif  // LOCKSTEP_TOOLS_SUPPORT_INFERENCE_H_
