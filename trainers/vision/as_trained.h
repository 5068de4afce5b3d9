// Reads images and their labels as a model's training data was read.

#ifndef LOCKSTEP_TRAINERS_VISION_AS_TRAINED_H_
#define LOCKSTEP_TRAINERS_VISION_AS_TRAINED_H_

#include <string>

#include "models/io/value.h"
#include "models/vision/backbone_file.h"
#include "trainers/data/image/data_request.h"

namespace lockstep {

// Gives `request` the EXIF and pixel settings in `flags`, which the model `name` was trained with,
// unless the user gave others. It logs what it does.
void ReadPixelsAsTrained(const std::string& name, const Value& flags, DataRequest& request);

// Returns what the outputs of the model's classifier mean. Outputs that it does not name go by
// their numbers. Throws InputError.
LabelScheme SchemeOf(const BackboneFile& file);

// Has `list` read labels of the model's kind, from its column unless the user named one.
void ReadLabelsAsTrained(const BackboneFile& file, ListOptions& list);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_AS_TRAINED_H_
