// What the trainers that replace the scripts of DINO and MoCo v3 share.
#ifndef LOCKSTEP_TRAINERS_CLI_IMAGE_SCRIPT_FLAGS_H_
#define LOCKSTEP_TRAINERS_CLI_IMAGE_SCRIPT_FLAGS_H_

#include "absl/flags/declare.h"
#include "trainers/cli/flag_group.h"
#include "trainers/cli/trainer.h"
#include "trainers/vision/image_setup.h"

extern lockstep::FlagGroup dino_flags;  // Training and both evaluation scripts have these.
ABSL_DECLARE_FLAG(int, patch_size);

namespace lockstep {

// Reads one of DINO's booleans, which take a value: true, false, on, off, 1 or 0.
bool ScriptSwitch(const absl::Flag<std::string>& flag);

// Makes float16 the default on GPUs, as in scripts that always use it.
void DefaultToFloat16(const CommandLine& command_line, ProgramOptions& options);

// Applies dino_flags. `batch_size_per_gpu` is the script's default, if that is to be used.
void ApplyDinoFlags(const CommandLine& command_line, std::optional<int64_t> batch_size_per_gpu,
                    ProgramOptions& options, ImageOptions& image);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_CLI_IMAGE_SCRIPT_FLAGS_H_
