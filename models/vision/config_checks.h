// Reads entries of a model's config.json. Each throws an InputError that names the entry.
#ifndef LOCKSTEP_MODELS_VISION_CONFIG_CHECKS_H_
#define LOCKSTEP_MODELS_VISION_CONFIG_CHECKS_H_

#include <cstdint>
#include <initializer_list>

#include "models/io/value.h"
#include "models/vision/image_size.h"

namespace lockstep {

// Returns a whole number from `least` to `most`.
int64_t ConfigSize(const Value& config, const char* key, const Value& otherwise = {},
                   int64_t least = 1, int64_t most = 1 << 16);

// Requires that an entry is missing, null or `only`.
void RequireSetting(const Value& config, const char* key, const Value& only);

// Requires that timm's `model_args` has only these keys, or ones that do not change the features.
void RequireModelArguments(const Value& config, std::initializer_list<std::string_view> known);

// Returns one dimension of a tensor in a state dictionary.
int64_t SizeOf(const Value& tensors, const std::string& name, size_t dimension);

// Reads a side, or a list of a height and a width. Throws InputError.
Size ImageSizeIn(const Value& config, const char* key, int64_t otherwise);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_CONFIG_CHECKS_H_
