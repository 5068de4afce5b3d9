#include "trainers/cli/model_flags.h"

#include "trainers/cli/flag_group.h"

lockstep::FlagGroup kernel_flags{.heading = "Kernels and evaluation",
                                 .traits = lockstep::kFreeOnResume | lockstep::kAnswers};

LOCKSTEP_FLAG(
    kernel_flags, std::string, kernels, "auto",
    "Whose GPU kernels run: own for Lockstep's, aten for LibTorch's, or auto for Lockstep's "
    "where they agree with LibTorch's on this GPU and are faster.");
LOCKSTEP_FLAG(kernel_flags, std::string, eval_precision, "fp32",
              "The precision in which a model is scored or embeds images: fp32, bf16 or fp16 for "
              "mixed precision, or int8, in which predict, embed and search run on the CPU.");

lockstep::FlagGroup norm_flags{.heading = "Normalisation"};

LOCKSTEP_FLAG(
    norm_flags, std::string, norm, "None",
    "The normalisation layers: None, BN or BN1d for batch norm, SyncBN for batch norm over all "
    "ranks, GN for group norm, or IN for instance norm with batch norm in the heads.");

namespace lockstep {

KernelMode KernelModeFromFlags() {
  return FlagChoice<KernelMode>(
      FLAGS_kernels,
      {{"auto", KernelMode::kAuto}, {"own", KernelMode::kOwn}, {"aten", KernelMode::kAten}});
}

Precision EvalPrecisionFromFlags() {
  return FlagChoice<Precision>(FLAGS_eval_precision, {{"fp32", Precision::kFloat32},
                                                      {"bf16", Precision::kBFloat16},
                                                      {"fp16", Precision::kFloat16},
                                                      {"int8", Precision::kInt8}});
}

NormChoice NormFromFlags() {
  return FlagChoice<NormChoice>(FLAGS_norm, {{"None", {}},
                                             {"BN", {}},
                                             {"BN1d", {}},
                                             {"SyncBN", {NormKind::kBatch, true}},
                                             {"GN", {NormKind::kGroup}},
                                             {"IN", {NormKind::kInstance}}});
}

}  // namespace lockstep
