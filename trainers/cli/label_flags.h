#ifndef LOCKSTEP_TRAINERS_CLI_LABEL_FLAGS_H_
#define LOCKSTEP_TRAINERS_CLI_LABEL_FLAGS_H_

#include <optional>
#include <vector>

#include "absl/flags/declare.h"
#include "trainers/cli/flag_group.h"
#include "trainers/targets/label_scheme.h"
#include "trainers/targets/nli_labels.h"

// The flags that say how the labels of a table are read, for images and text alike.

extern lockstep::FlagGroup table_flags;
extern lockstep::FlagGroup target_flags;
extern lockstep::FlagGroup group_flags;
ABSL_DECLARE_FLAG(std::string, label_column);
ABSL_DECLARE_FLAG(std::string, encoding);
ABSL_DECLARE_FLAG(std::optional<bool>, header);
ABSL_DECLARE_FLAG(bool, single_label);
ABSL_DECLARE_FLAG(std::string, label_separator);
ABSL_DECLARE_FLAG(bool, multi_label);
ABSL_DECLARE_FLAG(std::string, group_column);

namespace lockstep {

// Returns the scheme that target_flags give, whose kind is `otherwise` if they name none. Throws
// InputError.
LabelScheme SchemeFromFlags(TargetKind otherwise);

// Reads a flag that lists NLI's classes in some order. Throws InputError.
std::vector<Label> LabelsFlag(const absl::Flag<std::string>& flag);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_CLI_LABEL_FLAGS_H_
