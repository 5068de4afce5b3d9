#include "tools/support/idle_flags.h"

#include "trainers/cli/image/data_flags.h"
#include "trainers/cli/text/text_flags.h"

namespace lockstep {

void NoteFlagsOfOtherKind(CommandLine& flags, const FoundModel& model) {
  if (!model.is_text()) return flags.NoteIdle(flags.GivenOf({&text_flags}), "on an image model");
  flags.NoteIdle(flags.GivenOf({&data_flags}), "on a text model");
  flags.NoteNoEffect({"model_prefix", "arch", "num_heads", "image_size", "resize"},
                     "on a text model");
}

}  // namespace lockstep
