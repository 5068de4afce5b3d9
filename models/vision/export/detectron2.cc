#include "models/vision/export/detectron2.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace lockstep {

std::string Detectron2Name(std::string_view name) {
  return absl::StrCat(name.starts_with("layer") ? "" : "stem.",
                      absl::StrReplaceAll(name, {{"layer1", "res2"},
                                                 {"layer2", "res3"},
                                                 {"layer3", "res4"},
                                                 {"layer4", "res5"},
                                                 {"bn1", "conv1.norm"},
                                                 {"bn2", "conv2.norm"},
                                                 {"bn3", "conv3.norm"},
                                                 {"downsample.0", "shortcut"},
                                                 {"downsample.1", "shortcut.norm"}}));
}

}  // namespace lockstep
