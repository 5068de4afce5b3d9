#include "tools/support/backbone_flags.h"

#include "models/vision/families.h"
#include "models/vision/image_size.h"
#include "trainers/cli/image/resize_flag.h"

lockstep::FlagGroup backbone_flags{.heading = "Model", .included = {&resize_flags}};

LOCKSTEP_FLAG(backbone_flags, std::string, checkpoint, "",
              "The model: a run folder, for its best model; a torch.save or safetensors file; "
              "or a folder or hub name of a timm or transformers model.",
              kPositional);
LOCKSTEP_FLAG(backbone_flags, std::string, model_prefix, "",
              "Where the backbone is in the file, such as encoder_k. By default it is detected.");

LOCKSTEP_FLAG(backbone_flags, std::string, arch, "",
              "The backbone, where a bare file's tensors cannot show it: a ViT's heads, or one of "
              "timm's tf_ networks. By default it is detected.");
LOCKSTEP_FLAG(
    backbone_flags, std::optional<int64_t>, num_heads, std::nullopt,
    "A ViT's attention heads, if its file does not say. By default each has 64 channels.");
LOCKSTEP_FLAG(backbone_flags, std::optional<lockstep::Size>, image_size, std::nullopt,
              "The input's side, or HxW. By default, the size that the model was trained at, and "
              "otherwise 224, or 32 for the _cifar networks.");

namespace lockstep {

FoundModel ModelFromFlags() {
  return {absl::GetFlag(FLAGS_checkpoint), HubOptions::FromEnvironment(CurrentEnvironment())};
}

BackboneFile BackboneFileFromFlags(FoundModel model) {
  BackboneFile file(ImageModelOf(std::move(model)), absl::GetFlag(FLAGS_model_prefix));
  file.heads = FlagInRange(FLAGS_num_heads, 1);
  return file;
}

Architecture ArchitectureFromFlags(const BackboneFile& file) {
  const std::string name = absl::GetFlag(FLAGS_arch);
  Architecture architecture =
      file.DetectArchitecture(name.empty() ? nullptr : &FindArchitecture(name));
  if (const std::optional<ResizeMode> resize = ResizeFromFlags())
    architecture.input = architecture.input.ResizedBy(*resize);
  return AtImageSize(architecture,
                     absl::GetFlag(FLAGS_image_size).value_or(architecture.input.image_size));
}

std::shared_ptr<Backbone> LoadBackbone(const BackboneFile& file, const NormOptions& norm) {
  file.RequireNorm(norm.kind == NormKind::kBatch);
  auto backbone = MakeBackbone(ArchitectureFromFlags(file), norm);
  file.LoadInto(*backbone);
  file.Announce(backbone->architecture());
  backbone->eval();
  return backbone;
}

}  // namespace lockstep
