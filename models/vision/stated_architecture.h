#ifndef LOCKSTEP_MODELS_VISION_STATED_ARCHITECTURE_H_
#define LOCKSTEP_MODELS_VISION_STATED_ARCHITECTURE_H_
#include <string>

#include "models/io/value.h"
#include "models/vision/backbone.h"
#include "models/vision/preprocessing.h"

namespace lockstep {

// What another program's checkpoint says of its network, under "arch".
struct StatedArchitecture {
  explicit StatedArchitecture(const Value& content = {});

  // Throws InputError if the name is that of a variant which Lockstep does not compute. Its
  // tensors may not show that, as with resnetblur18.
  void RequireSupported() const;

  // Gives an architecture the preprocessing that timm trains this network with by default.
  void ApplyTimmDefaults(Preprocessing& input) const;

  std::string name;
  const Architecture* known = nullptr;
  bool is_from_timm = false;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_STATED_ARCHITECTURE_H_
