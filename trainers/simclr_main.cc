#include "models/vision/families.h"
#include "trainers/cli/flag_group.h"
#include "trainers/cli/image/image_flags.h"
#include "trainers/vision/methods/simclr_method.h"

lockstep::FlagGroup simclr_flags{.heading = "SimCLR",
                                 .aliases = {{"a", "arch"}},
                                 .defaults = {{"epochs", "100"},
                                              {"lr", "0.075"},
                                              {"weight_decay", "1e-6"},
                                              {"cos", "true"},
                                              {"warmup_epoch", "10"}},
                                 .demo_defaults = {{"arch", "resnet8_cifar"},
                                                   {"epochs", "4"},
                                                   {"lr", "0.5"},
                                                   {"warmup_epoch", "1"},
                                                   {"blur_prob", "0"},
                                                   {"hid_dim", "128"},
                                                   {"print_freq", "24"}}};

LOCKSTEP_FLAG(simclr_flags, std::string, arch, "resnet50", "The backbone, by its usual name.");
LOCKSTEP_FLAG(simclr_flags, int64_t, out_dim, 128, "The dimension of the projections.");
LOCKSTEP_FLAG(simclr_flags, int64_t, hid_dim, 2048, "The hidden size of the projection head.");
LOCKSTEP_FLAG(simclr_flags, double, temperature, 0.1, "The softmax temperature of the loss.");

namespace lockstep {
namespace {

constexpr char kUsage[] = R"(Usage: simclr [FLAGS] DATA

Pre-trains a backbone without labels, by SimCLR. The peak learning rate is --lr
times the square root of the global batch size.)";

TaskFactory Prepare(CommandLine& command_line, ProgramOptions& options) {
  const SimclrOptions simclr{&FindArchitecture(absl::GetFlag(FLAGS_arch)),
                             FlagInRange(FLAGS_out_dim, 1), FlagInRange(FLAGS_hid_dim, 1),
                             PositiveFlag(FLAGS_temperature)};
  return PretrainingFromFlags(command_line, options, SimclrSpec(simclr));
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  return lockstep::RunTrainer(
      {"simclr", {lockstep::kUsage, {&image_flags, &simclr_flags, &knn_flags}}, lockstep::Prepare},
      argc, argv);
}
