// The flags by which a tool names its model.

#ifndef LOCKSTEP_TOOLS_SUPPORT_BACKBONE_FLAGS_H_
#define LOCKSTEP_TOOLS_SUPPORT_BACKBONE_FLAGS_H_

#include <memory>

#include "models/repository/repository.h"
#include "models/vision/backbone.h"
#include "models/vision/backbone_file.h"
#include "trainers/cli/flag_group.h"

extern lockstep::FlagGroup backbone_flags;

namespace lockstep {

// These throw InputError.
FoundModel ModelFromFlags();
BackboneFile BackboneFileFromFlags(FoundModel model = ModelFromFlags());

Architecture ArchitectureFromFlags(const BackboneFile& file);

// Returns it in float32 and in evaluation mode. Throws InputError.
std::shared_ptr<Backbone> LoadBackbone(const BackboneFile& file, const NormOptions& norm);

}  // namespace lockstep

#endif  // LOCKSTEP_TOOLS_SUPPORT_BACKBONE_FLAGS_H_
