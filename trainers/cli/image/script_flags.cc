#include "trainers/cli/image/script_flags.h"

#include "absl/strings/ascii.h"
#include "distributed/device.h"

lockstep::FlagGroup dino_flags{
    .heading = "As in DINO's scripts",
    .aliases = {
        {"data_path", "data"}, {"pretrained_weights", "pretrained"}, {"val_freq", "eval_freq"}}};

LOCKSTEP_FLAG(dino_flags, std::optional<int64_t>, batch_size_per_gpu, std::nullopt,
              "Images of each rank in an update.", kFreeOnResume);
LOCKSTEP_FLAG(dino_flags, std::optional<int>, num_workers, std::nullopt,
              "Loader threads of each rank.", kPerNode | kFreeOnResume);
LOCKSTEP_FLAG(dino_flags, int, patch_size, 16,
              "The side of a new ViT's patches. Weights bring their own.");
LOCKSTEP_FLAG(dino_flags, std::string, checkpoint_key, "",
              "teacher or student: which network of a DINO checkpoint --pretrained takes. By "
              "default, the teacher.");
LOCKSTEP_FLAG(dino_flags, int, local_rank, 0,
              "torch.distributed.launch passes it. The rank comes from that launcher's variables.",
              kPerNode | kFreeOnResume);

namespace lockstep {
bool ScriptSwitch(const absl::Flag<std::string>& flag) {
  const std::string value = absl::AsciiStrToLower(absl::GetFlag(flag));
  if (value == "true" || value == "on" || value == "1") return true;
  if (value == "false" || value == "off" || value == "0") return false;
  throw InputError("--", flag.Name(), " is '", absl::GetFlag(flag),
                   "', but it must be true or false");
}

void DefaultToFloat16(const CommandLine& command_line, ProgramOptions& options) {
  if (!command_line.Given("precision") && options.launch.device != DeviceKind::kCpu &&
      VisibleGpus() > 0)
    options.run.precision = Precision::kFloat16;
}

void ApplyDinoFlags(const CommandLine& command_line, std::optional<int64_t> batch_size_per_gpu,
                    ProgramOptions& options, ImageOptions& image) {
  const bool has_other_batch = image.batch_size.given || options.run.global_batch_size;
  if (has_other_batch && command_line.Given("batch_size_per_gpu"))
    throw InputError("--batch_size_per_gpu and another batch size are both given; keep one");
  if (command_line.Given("workers") && command_line.Given("num_workers"))
    throw InputError("--num_workers and --workers are both given; keep one");
  image.batch_size_per_rank = FlagInRange(FLAGS_batch_size_per_gpu, 1);
  image.batch_size.given |= image.batch_size_per_rank.has_value();
  if (!image.batch_size.given && !has_other_batch && !options.run.demo)
    image.batch_size_per_rank = batch_size_per_gpu;
  if (image.batch_size_per_rank) options.check_launch = nullptr;
  image.workers_per_rank = FlagInRange(FLAGS_num_workers, 0, 4096);
  // The teacher needs no prefix, so a file that holds a bare backbone opens too, as in the scripts.
  if (command_line.Given("checkpoint_key") &&
      FlagChoice<bool>(FLAGS_checkpoint_key, {{"teacher", false}, {"student", true}}))
    image.model_prefix = "student.backbone";
}
}  // namespace lockstep
