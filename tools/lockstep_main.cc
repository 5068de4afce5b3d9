#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <string_view>

#include "absl/strings/str_format.h"
#include "distributed/base/file_descriptor.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "tools/support/programs.h"

namespace lockstep {
namespace {

struct Command {
  std::string_view need;  // The commands that meet one need are listed together.
  std::string_view name;
  std::string_view summary;
};

constexpr std::string_view kLabelled = "Train on labelled data", kUse = "Use a model",
                           kUnlabelled = "Train on images that have no labels",
                           kPrepare = "Prepare the data and the machine";

constexpr Command kCommands[] = {
    {kLabelled, "finetune", "learn classes, several labels or a number from images"},
    {kLabelled, "nli", "learn those, or entailment, from texts"},
    {kLabelled, "embedder", "train a sentence encoder for search and similarity"},
    {kLabelled, "lincls", "fit a linear classifier to a frozen image backbone"},
    {kUse, "predict", "answer for images or texts"},
    {kUse, "embed", "write the embeddings of images or texts"},
    {kUse, "search", "find each query's nearest texts or images"},
    {kUse, "export", "write a model for timm, transformers or ONNX"},
    {kUnlabelled, "adapt", "fit public weights to your kind of image"},
    {kUnlabelled, "distill", "teach a small backbone from a large one"},
    {kUnlabelled, "moco", "pre-train with MoCo v1 or v2"},
    {kUnlabelled, "moco_v3", "pre-train with MoCo v3"},
    {kUnlabelled, "byol", "pre-train with BYOL"},
    {kUnlabelled, "simclr", "pre-train with SimCLR"},
    {kUnlabelled, "dino", "pre-train with DINO"},
    {kPrepare, "audit", "find likely wrong labels, and copies"},
    {kPrepare, "preview", "draw the augmented views that a trainer sees"},
    {kPrepare, "pack", "pack images into tar shards"},
    {kPrepare, "loader_bench", "time the loading of images"},
    {kPrepare, "gpu_check", "test this machine's GPUs"}};

std::string Usage() {
  std::string usage = "Usage: lockstep COMMAND [ARGUMENTS]\n";
  for (std::string_view last; const auto& [need, name, summary] : kCommands) {
    if (need != last) absl::StrAppendFormat(&usage, "\n%s:\n", last = need);
    absl::StrAppendFormat(&usage, "  %-14s%s\n", name, summary);
  }
  return usage + "\nlockstep COMMAND --help describes a command.\n";
}

// Becomes the program `name`. The first of the `arguments` is replaced by its path.
[[noreturn]] void Become(const std::string& name, char** arguments) {
  if (std::ranges::count(kCommands, name, &Command::name) == 0)
    throw InputError("there is no command '", name, "'; lockstep --help lists them");
  std::string path = ProgramPath(name);
  arguments[0] = path.data();
  execv(path.c_str(), arguments);
  throw InputError("cannot start ", path, ": ", LastSystemError());
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  const std::string first = argc > 1 ? argv[1] : "--help";
  if (first == "--help" || first == "--helpfull" || first == "-h" || first == "help") {
    std::fputs(lockstep::Usage().c_str(), stdout);
    return 0;
  }
  try {
    // Every program gives the same version.
    first == "--version" ? lockstep::Become("predict", argv) : lockstep::Become(first, argv + 1);
  } catch (const lockstep::InputError& error) {
    std::fprintf(stderr, "error: %s\n", lockstep::Printable(error.what()).c_str());
  }
  return 2;
}
