#ifndef LOCKSTEP_TOOLS_SUPPORT_TEXT_EXPORT_H_
#define LOCKSTEP_TOOLS_SUPPORT_TEXT_EXPORT_H_

#include <filesystem>
#include <vector>

#include "models/repository/repository.h"
#include "trainers/text/nli_options.h"

namespace lockstep {

struct TextExport {
  std::filesystem::path out;
  bool overwrite = false;
  std::vector<std::filesystem::path> inputs;  // These are never replaced.
  bool int8 = false;
  std::filesystem::path data;  // If it is set, the model is scored on it before and after int8.
};

// Writes a text classifier or a sentence encoder as an ONNX file, with its tokenizer beside it.
// Throws InputError.
void ExportTextAsOnnx(FoundModel found, NliOptions options, const TextExport& request);

}  // namespace lockstep

#endif  // LOCKSTEP_TOOLS_SUPPORT_TEXT_EXPORT_H_
