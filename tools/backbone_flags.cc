#include "tools/backbone_flags.h"

lockstep::FlagGroup backbone_flags{.heading = "Backbone"};

LOCKSTEP_FLAG(backbone_flags, std::string, checkpoint, "",
              "A checkpoint of an image trainer, or a bare backbone's weights.", kPositional);
LOCKSTEP_FLAG(backbone_flags, std::string, model_prefix, "",
              "Where the backbone is in the file, such as encoder_k. By default it is detected.");

namespace lockstep {

BackboneFile BackboneFileFromFlags() {
  return BackboneFile(absl::GetFlag(FLAGS_checkpoint), absl::GetFlag(FLAGS_model_prefix));
}

std::shared_ptr<Backbone> LoadBackbone(const BackboneFile& file, const NormOptions& norm) {
  file.RequireNorm(norm.kind == NormKind::kBatch);
  auto backbone = MakeBackbone(file.DetectArchitecture(), norm);
  file.LoadInto(*backbone);
  file.Announce(backbone->architecture());
  backbone->eval();
  return backbone;
}

}  // namespace lockstep
