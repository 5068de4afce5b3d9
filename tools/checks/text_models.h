#ifndef LOCKSTEP_TOOLS_CHECKS_TEXT_MODELS_H_
#define LOCKSTEP_TOOLS_CHECKS_TEXT_MODELS_H_

#include <filesystem>
#include <string>
#include <vector>

namespace lockstep {

// Writes a tiny untrained model of the model_type bart, xlnet, deberta-v2, modernbert or
// lstm-resencoder below `folder`, with the demo's vocabulary and rows. Returns the flags with which
// `nli` trains it.
std::vector<std::string> WriteTextModel(const std::string& type,
                                        const std::filesystem::path& folder);

}  // namespace lockstep

#endif  // LOCKSTEP_TOOLS_CHECKS_TEXT_MODELS_H_
