// The flags that the image trainers share.

#ifndef LOCKSTEP_TRAINERS_CLI_IMAGE_IMAGE_FLAGS_H_
#define LOCKSTEP_TRAINERS_CLI_IMAGE_IMAGE_FLAGS_H_

#include <string>

#include "absl/flags/declare.h"
#include "trainers/cli/flag_group.h"
#include "trainers/cli/trainer.h"
#include "trainers/vision/image_method.h"
#include "trainers/vision/image_setup.h"

extern lockstep::FlagGroup image_flags;  // It includes view_flags and data_flags.
ABSL_DECLARE_FLAG(std::string, pretrained);
extern lockstep::FlagGroup knn_flags;  // Their defaults are MoCo's protocol.

namespace lockstep {

// Also adapts the shared options to an image trainer whose checkpoints have that layout.
ImageOptions ImageOptionsFromFlags(CommandLine& command_line, ProgramOptions& options,
                                   const CheckpointLayout& layout);

// Returns the factory of a task that trains the method and watches its backbone by kNN.
TaskFactory PretrainingFromFlags(CommandLine& command_line, ProgramOptions& options,
                                 const MethodSpec& method,
                                 const std::string& backbone_flag = "arch",
                                 const std::function<void(ImageOptions&)>& amend = {});

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_CLI_IMAGE_IMAGE_FLAGS_H_
