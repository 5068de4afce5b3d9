#include <filesystem>

#include "absl/strings/str_replace.h"
#include "models/vision/families.h"
#include "models/vision/vit.h"
#include "trainers/cli/flag_group.h"
#include "trainers/cli/image/image_flags.h"
#include "trainers/cli/image/script_flags.h"
#include "trainers/run/run_folder.h"
#include "trainers/vision/methods/dino_method.h"

lockstep::FlagGroup method_flags{.heading = "DINO",
                                 .aliases = {{"a", "arch"},
                                             {"warmup_epochs", "warmup_epoch"},
                                             {"drop_path_rate", "drop_path"},
                                             {"temperature", "knn_t"}},
                                 .defaults = {{"epochs", "100"},
                                              {"lr", "5e-4"},
                                              {"weight_decay", "0.04"},
                                              {"cos", "true"},
                                              {"warmup_epoch", "10"},
                                              {"drop_path", "0.1"},
                                              {"seed", "0"},
                                              {"num_nn", "20"},
                                              {"knn_t", "0.07"}},
                                 .demo_defaults = {{"arch", "resnet8_cifar"},
                                                   {"epochs", "4"},
                                                   {"lr", "0.008"},
                                                   {"warmup_epoch", "0"},
                                                   {"out_dim", "64"},
                                                   {"hidden_dim", "128"},
                                                   {"bottleneck_dim", "32"},
                                                   {"use_bn_in_head", "true"},
                                                   {"momentum_teacher", "0.8"},
                                                   {"local_crops_number", "0"},
                                                   {"freeze_last_layer", "0"},
                                                   {"blur_prob", "0"},
                                                   {"print_freq", "24"}}};

LOCKSTEP_FLAG(method_flags, std::string, arch, "vit_small",
              "The backbone, unless --pretrained or --resume brings one.");
LOCKSTEP_FLAG(method_flags, int64_t, out_dim, 65536,
              "The number of prototypes, which is the dimension of the head's output.");
LOCKSTEP_FLAG(method_flags, int64_t, hidden_dim, 2048, "The hidden size of the head.");
LOCKSTEP_FLAG(method_flags, int64_t, bottleneck_dim, 256, "The dimension of a prototype.");
LOCKSTEP_FLAG(method_flags, std::string, norm_last_layer, "true",
              "true keeps each prototype at length 1, and false lets the lengths learn.");
LOCKSTEP_FLAG(method_flags, std::string, use_bn_in_head, "false",
              "true puts batch norm in the head.");
LOCKSTEP_FLAG(method_flags, std::string, use_fp16, "true",
              "true computes in fp16 on GPUs, unless --precision is given.", kFreeOnResume);
LOCKSTEP_FLAG(method_flags, std::string, use_cuda, "true", "false uses no GPU.", kFreeOnResume);
LOCKSTEP_FLAG(method_flags, double, momentum_teacher, 0.996,
              "The teacher's first momentum. It rises to 1 along half a cosine.", kTrains);
LOCKSTEP_FLAG(method_flags, double, warmup_teacher_temp, 0.04, "The teacher's first temperature.",
              kTrains);
LOCKSTEP_FLAG(method_flags, double, teacher_temp, 0.04,
              "The teacher's temperature after its warm-up.", kTrains);
LOCKSTEP_FLAG(method_flags, int64_t, warmup_teacher_temp_epochs, 0,
              "The epochs over which the teacher's temperature changes.", kTrains);
LOCKSTEP_FLAG(method_flags, double, weight_decay_end, 0.4,
              "The weight decay goes to this along half a cosine.", kTrains);
LOCKSTEP_FLAG(method_flags, double, min_lr, 1e-6, "The learning rate at the end.", kTrains);
LOCKSTEP_FLAG(method_flags, double, clip_grad, 3,
              "Each tensor's gradient is clipped to this norm. 0 turns that off.", kTrains);
LOCKSTEP_FLAG(method_flags, int64_t, freeze_last_layer, 1,
              "The epochs for which the prototypes stay as they are.", kTrains);
LOCKSTEP_FLAG(method_flags, std::string, optimizer, "adamw", "adamw, sgd or lars.");
LOCKSTEP_FLAG(method_flags, lockstep::NumberList, global_crops_scale,
              (lockstep::NumberList{{0.4, 1}}),
              "The least and the most of an image's area in each of the two global crops.",
              kTrains);
LOCKSTEP_FLAG(method_flags, lockstep::NumberList, local_crops_scale,
              (lockstep::NumberList{{0.05, 0.4}}),
              "The least and the most of an image's area in a local crop.", kTrains);
LOCKSTEP_FLAG(method_flags, int, local_crops_number, 8, "How many local crops each image gets.",
              kTrains);
LOCKSTEP_FLAG(method_flags, std::optional<int>, local_crops_size, std::nullopt,
              "The side of a local crop. By default 96/224 of --image_size, in whole patches.",
              kTrains);
LOCKSTEP_FLAG(method_flags, int64_t, saveckp_freq, 20,
              "Keep the checkpoint of every so many epochs. 0 keeps none.",
              kFreeOnResume | kTrains);

namespace lockstep {
namespace {

constexpr char kUsage[] = R"(Usage: dino [FLAGS] DATA

Pre-trains a backbone without labels, as main_dino.py does, with 64 images on
each rank by default. The peak learning rate is --lr times the global batch size
over 256. A run in --output_dir continues by itself. With --evaluate it is
eval_knn.py.)";

std::pair<double, double> AreaRange(const absl::Flag<NumberList>& flag) {
  const std::vector<double> range = absl::GetFlag(flag).numbers;
  if (range.size() == 2 && 0 < range[0] && range[0] <= range[1] && range[1] <= 1)
    return {range[0], range[1]};
  throw InputError("--", flag.Name(), "=", absl::UnparseFlag(NumberList{range}),
                   " must be two shares of the area, the least first, such as 0.4,1");
}

// The script resumes from its checkpoint.pth in --output_dir without being asked.
void ContinueByDefault(RunOptions& run) {
  if (run.output_dir.empty() || !run.resume.empty() || run.evaluate) return;
  const std::filesystem::path folder = run.output_dir, scripts = folder / "checkpoint.pth";
  std::error_code absent;
  const bool takes_over = std::filesystem::exists(scripts, absent) &&
                          !std::filesystem::exists(folder / kLatestCheckpointFile, absent);
  run.resume = takes_over ? scripts.string() : "auto";
}

TaskFactory Prepare(CommandLine& flags, ProgramOptions& options) {
  flags.SetDefaults({{"knn_bank", options.run.evaluate ? "0" : "50000"},
                     {"nb_knn", options.run.evaluate ? "10,20,100,200" : ""}});
  const std::string name = absl::GetFlag(FLAGS_arch);
  const DinoOptions dino{
      .architecture = &FindArchitecture(
          NamesPatchSize(name) ? name : absl::StrReplaceAll(name, {{"deit_", "vit_"}})),
      .patch_size = FlagInRange(FLAGS_patch_size, 1, 256),
      .head = {FlagInRange(FLAGS_out_dim, 1), FlagInRange(FLAGS_hidden_dim, 1),
               FlagInRange(FLAGS_bottleneck_dim, 1), ScriptSwitch(FLAGS_use_bn_in_head),
               ScriptSwitch(FLAGS_norm_last_layer)},
      .crops = {AreaRange(FLAGS_global_crops_scale), AreaRange(FLAGS_local_crops_scale),
                FlagInRange(FLAGS_local_crops_number, 0, 256),
                FlagInRange(FLAGS_local_crops_size, 1, kMaxImageSize)},
      .momentum_teacher = FlagInRange(FLAGS_momentum_teacher, 0, 1),
      .warmup_teacher_temp = PositiveFlag(FLAGS_warmup_teacher_temp),
      .teacher_temp = PositiveFlag(FLAGS_teacher_temp),
      .warmup_teacher_temp_epochs = FlagInRange(FLAGS_warmup_teacher_temp_epochs, 0),
      .weight_decay_end = FlagInRange(FLAGS_weight_decay_end, 0),
      .min_lr = FlagInRange(FLAGS_min_lr, 0),
      .clip_grad = FlagInRange(FLAGS_clip_grad, 0),
      .freeze_last_layer = FlagInRange(FLAGS_freeze_last_layer, 0),
      .optimizer = FlagChoice<DinoOptimizer>(FLAGS_optimizer, {{"adamw", DinoOptimizer::kAdamW},
                                                               {"sgd", DinoOptimizer::kSgd},
                                                               {"lars", DinoOptimizer::kLars}}),
      .saveckp_freq = FlagInRange(FLAGS_saveckp_freq, 0)};
  if (!dino.architecture->family->has_drop_path && !flags.Given("pretrained"))
    flags.SetDefaults({{"drop_path", "0"}});
  if (!IsVit(*dino.architecture)) flags.NoteNoEffect({"patch_size"}, "on a convolutional network");
  if (dino.optimizer == DinoOptimizer::kAdamW) flags.NoteNoEffect({"momentum"}, "with AdamW");
  flags.NoteNoEffect({"cos"}, "in DINO, which always follows a cosine");
  if (!ScriptSwitch(FLAGS_use_cuda)) options.launch.device = DeviceKind::kCpu;
  if (ScriptSwitch(FLAGS_use_fp16)) DefaultToFloat16(flags, options);
  ContinueByDefault(options.run);
  return PretrainingFromFlags(flags, options, DinoSpec(dino), "arch", [&](ImageOptions& image) {
    ApplyDinoFlags(flags, options.run.evaluate ? 128 : 64, options, image);
  });
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  return lockstep::RunTrainer(
      {"dino",
       {lockstep::kUsage, {&image_flags, &method_flags, &dino_flags, &knn_flags}},
       lockstep::Prepare},
      argc, argv);
}
