#include "trainers/cli/output_flags.h"

lockstep::FlagGroup output_flags{.heading = "Existing files"};
LOCKSTEP_FLAG(output_flags, bool, overwrite, false,
              "Replace an output that is not this tool's own, unchanged file.",
              kFreeOnResume | kAnswers | kOneOff);
