#include "tools/inference.h"

#include <torch/types.h>

#include "distributed/base/cores.h"
#include "distributed/base/log.h"
#include "distributed/gpus/gpus.h"
#include "models/kernels/choice.h"
#include "models/layers/placement.h"
#include "models/vision/vit.h"
#include "tools/backbone_flags.h"
#include "trainers/cli/data_flags.h"
#include "trainers/cli/model_flags.h"
#include "trainers/engine/precision.h"
#include "trainers/vision/trained_pixels.h"

lockstep::FlagGroup inference_flags{.heading = "Images",
                                    .aliases = {{"j", "workers"}, {"b", "batch_size"}},
                                    .included = {&data_flags, &norm_flags, &kernel_flags}};

LOCKSTEP_FLAG(inference_flags, std::string, data, "",
              "A folder with images at any depth, or any other data set that the trainers take.",
              kPositional);
LOCKSTEP_FLAG(inference_flags, int64_t, batch_size, 32, "Images in a batch.");
LOCKSTEP_FLAG(inference_flags, std::optional<int>, workers, std::nullopt,
              "Loader threads. By default, one per core.");

namespace lockstep {
namespace {

void Select(c10::Device device) {
  if (!device.is_cpu()) SystemGpus().Select(device.index());
}

std::shared_ptr<Backbone> LoadOn(c10::Device device, const BackboneFile& file) {
  at::set_num_threads(UsableCores());
  Select(device);
  const Architecture architecture = ArchitectureFromFlags(file);
  const int64_t batch_size = FlagInRange(FLAGS_batch_size, 1), side = architecture.input.image_size;
  const at::ScalarType type = TypeOf(EvalPrecisionFromFlags());
  NormOptions norm{NormFromFlags().kind};
  Workload workload{device, type, type, {batch_size, side, side, 3}};
  if (norm.kind == NormKind::kBatch) {
    workload.norms = architecture.family->norm_calls(architecture, batch_size, side,
                                                     {.training = false, .backward = false});
  }
  workload.blocks = BlockCallsOf(architecture, batch_size, side);
  if (workload.blocks) workload.blocks->ForwardOnly();
  norm.kernels = ChooseKernels(workload, KernelModeFromFlags(), /*deterministic=*/false, nullptr);
  auto backbone = LoadBackbone(file, norm);
  Place(*backbone, {device});
  return backbone;
}

}  // namespace

Inference::Inference(const BackboneFile& file)
    : device(SystemGpus().Count() > 0 ? c10::Device(c10::kCUDA, 0) : c10::kCPU),
      backbone(LoadOn(device, file)),
      embedder{*backbone,
               backbone->architecture().input.image_size,
               FlagInRange(FLAGS_workers, 0, 4096).value_or(UsableCores()),
               absl::GetFlag(FLAGS_batch_size),
               std::bind_front(Select, device),
               EvalPrecisionFromFlags()} {}

DataRequest InferenceData(const BackboneFile& file) {
  DataRequest request = DataRequestFromFlags(absl::GetFlag(FLAGS_data));
  PixelOptions& pixels = request.pixels;
  const PixelOptions trained = TrainedPixels(file.training_flags);
  if (!trained.changes_values() || PixelFlagsText(trained) == PixelFlagsText(pixels))
    return request;
  if (pixels.changes_values()) {
    LogWarning(absl::StrCat(file.name, " was trained with ", PixelFlagsText(trained),
                            ", and these images are read otherwise"));
  } else {
    pixels = {pixels.exif_rotate, trained.pixel_range, trained.bands};
    LogProgress(
        absl::StrCat("=> reading the images with ", PixelFlagsText(trained), ", as in training"));
  }
  return request;
}

}  // namespace lockstep
