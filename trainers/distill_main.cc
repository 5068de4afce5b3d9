#include "models/vision/families.h"
#include "trainers/cli/flag_group.h"
#include "trainers/cli/image/image_flags.h"
#include "trainers/vision/methods/distill_method.h"

lockstep::FlagGroup distill_flags{.heading = "Distillation",
                                  .aliases = {{"a", "arch"}},
                                  .defaults = {{"epochs", "100"},
                                               {"batch_size", "64"},
                                               {"lr", "3e-3"},
                                               {"weight_decay", "0.05"},
                                               {"cos", "true"},
                                               {"num_nn", "20"},
                                               {"knn_t", "0.07"}},
                                  .demo_defaults = {{"arch", "resnet8_cifar"},
                                                    {"teacher", "untrained"},
                                                    {"epochs", "2"},
                                                    {"print_freq", "24"}}};

LOCKSTEP_FLAG(distill_flags, std::string, teacher, "",
              "The frozen teacher: a weights file, a run folder, or a folder or hub name of a "
              "model. The word untrained gives a random network like the student, as a baseline.",
              kPerNode);
LOCKSTEP_FLAG(
    distill_flags, std::optional<int>, teacher_size, std::nullopt,
    "The side at which the teacher sees each view. By default --image_size, in whole patches.");
LOCKSTEP_FLAG(distill_flags, std::string, arch, "resnet18",
              "The student, unless --pretrained or --resume brings one.");
LOCKSTEP_FLAG(distill_flags, double, mixup, 0,
              "The alpha of Mixup, such as 1, which suits long runs. 0 turns it off.", kTrains);

namespace lockstep {
namespace {

constexpr char kUsage[] = R"(Usage: distill DATA --teacher=NAME [FLAGS]

Trains a backbone to give a frozen teacher's features, with no labels. For
example:

  distill photos --teacher=facebook/dinov2-small --arch=resnet18)";

TaskFactory Prepare(CommandLine& flags, ProgramOptions& options) {
  const std::string teacher = absl::GetFlag(FLAGS_teacher);
  if (teacher.empty() && !flags.Given("check_data"))
    throw InputError("name the model to learn from with --teacher, such as facebook/dinov2-small");
  flags.NoteNoEffect({"momentum"}, "with AdamW");
  const DistillOptions distill{&FindArchitecture(absl::GetFlag(FLAGS_arch)),
                               FlagInRange(FLAGS_teacher_size, 1, kMaxImageSize),
                               {.mixup = FlagInRange(FLAGS_mixup, 0, 1000)}};
  return PretrainingFromFlags(
      flags, options, DistillSpec(distill), "arch",
      [&](ImageOptions& image) { image.teacher = teacher == "untrained" ? "" : teacher; });
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  return lockstep::RunTrainer({"distill",
                               {lockstep::kUsage, {&image_flags, &distill_flags, &knn_flags}},
                               lockstep::Prepare},
                              argc, argv);
}
