#include "tools/support/inference.h"

#include <torch/types.h>

#include "distributed/base/cores.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/gpus/gpus.h"
#include "models/layers/placement.h"
#include "models/ops/trials/choice.h"
#include "models/vision/image_size.h"
#include "models/vision/vit.h"
#include "tools/support/backbone_flags.h"
#include "tools/support/idle_flags.h"
#include "trainers/cli/image/data_flags.h"
#include "trainers/cli/model_flags.h"
#include "trainers/cli/text/text_flags.h"
#include "trainers/engine/precision.h"
#include "trainers/vision/as_trained.h"

lockstep::FlagGroup inference_flags{
    .heading = "Input",
    .aliases = {{"j", "workers"}, {"b", "batch_size"}},
    .included = {&data_flags, &text_flags, &norm_flags, &kernel_flags}};

LOCKSTEP_FLAG(inference_flags, std::string, data, "",
              "An image, a folder with images at any depth, or any other data set that the "
              "trainers take. For a text model, a table.",
              kPositional);
LOCKSTEP_FLAG(inference_flags, int64_t, batch_size, 32,
              "Images in a batch. Texts are batched by their length, and limited by this only if "
              "it is given.");
LOCKSTEP_FLAG(inference_flags, std::optional<int>, workers, std::nullopt,
              "Loader threads. By default, one per core.");

namespace lockstep {
namespace {

void Select(c10::Device device) {
  if (!device.is_cpu()) SystemGpus().Select(device.index());
}

std::shared_ptr<Backbone> LoadOn(c10::Device device, const BackboneFile& file) {
  const Architecture architecture = ArchitectureFromFlags(file);
  const int64_t batch_size = FlagInRange(FLAGS_batch_size, 1);
  const Size size = architecture.input.image_size;
  const at::ScalarType type = TypeOf(EvalPrecisionFromFlags());
  NormOptions norm{NormFromFlags().kind};
  Workload workload{device, type, type, {batch_size, size.height, size.width, 3}};
  if (norm.kind == NormKind::kBatch && architecture.family->has_batch_norm) {
    workload.norms = architecture.family->norm_calls(architecture, batch_size, size,
                                                     {.training = false, .backward = false});
  }
  workload.blocks = BlockCallsOf(architecture, batch_size, size);
  if (workload.blocks) workload.blocks->ForwardOnly();
  norm.kernels = ChooseKernels(workload, KernelModeFromFlags(), /*deterministic=*/false, nullptr);
  auto backbone = LoadBackbone(file, norm);
  Place(*backbone, {device});
  return backbone;
}

}  // namespace

void CheckFlagsFit(CommandLine& flags, const FoundModel& model, bool reads_labels) {
  NoteFlagsOfOtherKind(flags, model);
  if (model.is_text()) {
    flags.NoteIdle(flags.GivenOf({&norm_flags}), "on a text model");
    flags.NoteNoEffect({"workers"}, "on a text model");
    if (!reads_labels) flags.NoteNoEffect({"label_column"}, "on a text model");
  } else if (!reads_labels) {
    flags.NoteNoEffect({"labels", "multi_label", "regression"},
                       "on an image model, which says what its outputs are");
  }
  for (const std::string& warning : flags.warnings()) LogWarning(warning);
}

RunOptions InferenceOptionsFromFlags() {
  return {.eval_precision = EvalPrecisionFromFlags(), .kernels = KernelModeFromFlags()};
}

std::optional<int64_t> TextBatchFromFlags(const CommandLine& flags) {
  return flags.Given("batch_size") ? std::optional(FlagInRange(FLAGS_batch_size, 1)) : std::nullopt;
}

c10::Device TakeDevice() {
  const bool uses_gpu = EvalPrecisionFromFlags() != Precision::kInt8 && SystemGpus().Count() > 0;
  const c10::Device device = uses_gpu ? c10::Device(c10::kCUDA, 0) : c10::kCPU;
  at::set_num_threads(UsableCores());
  Select(device);
  return device;
}

Inference::Inference(const BackboneFile& file)
    : device(TakeDevice()),
      backbone(LoadOn(device, file)),
      embedder{*backbone, FlagInRange(FLAGS_workers, 0, 4096).value_or(UsableCores()),
               absl::GetFlag(FLAGS_batch_size), std::bind_front(Select, device),
               EvalMode(EvalPrecisionFromFlags())} {
  if (device.is_cpu()) NoteMissingInstructions(embedder.mode.precision());
}

DataRequest InferenceData(const BackboneFile& file, const std::string& path) {
  DataRequest request = DataRequestFromFlags(path);
  ReadPixelsAsTrained(file.name, file.training_flags, request);
  return request;
}

}  // namespace lockstep
