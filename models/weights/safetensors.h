// The safetensors format: the length of a JSON header, the header, then each tensor's bytes.

#ifndef LOCKSTEP_MODELS_WEIGHTS_SAFETENSORS_H_
#define LOCKSTEP_MODELS_WEIGHTS_SAFETENSORS_H_

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "models/io/value.h"

namespace lockstep {

bool IsSafetensors(std::string_view bytes);

// Returns a dictionary of tensors, which are views of `file`. Throws InputError.
Value ParseSafetensors(const SharedBytes& file);

// Returns what WriteSafetensors was given as `description`.
std::string SafetensorsDescription(std::string_view file);

// Passes the file to `write` in pieces. The tensors must be row-major. A `description` goes into
// the metadata, which other readers pass over.
void WriteSafetensors(const Value::Dict& tensors,
                      const std::function<void(std::string_view)>& write,
                      const std::string& description = "");

// Writes the file atomically.
void WriteSafetensorsFile(const Value::Dict& tensors, const std::filesystem::path& path);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_WEIGHTS_SAFETENSORS_H_
