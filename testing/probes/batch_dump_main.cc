#include <torch/types.h>

#include "models/vision/image_size.h"
#include "models/weights/state_dict.h"
#include "models/weights/torch_writer.h"
#include "tools/support/tool.h"
#include "trainers/cli/flag_group.h"
#include "trainers/data/image/image_data.h"
#include "trainers/vision/eval/features.h"

lockstep::FlagGroup dump_flags{.heading = "Flags"};

LOCKSTEP_FLAG(dump_flags, std::string, data, "", "As for a trainer.", kPositional);
LOCKSTEP_FLAG(dump_flags, std::string, out, "", "The torch.save file to write.", kPositional);
LOCKSTEP_FLAG(dump_flags, std::string, recipe, "", "As for //tools:preview.");
LOCKSTEP_FLAG(dump_flags, bool, drop_last, false,
              "Drop an epoch's short batch with the probe's recipe too.");
LOCKSTEP_FLAG(dump_flags, int64_t, steps, 1, "How many batches.");
LOCKSTEP_FLAG(dump_flags, int64_t, seed, 0, "As for a trainer.");
LOCKSTEP_FLAG(dump_flags, int64_t, batch_size, 1, "The global batch.");
LOCKSTEP_FLAG(dump_flags, int, patch_size, 1, "That of the backbone.");
LOCKSTEP_FLAG(dump_flags, int, image_size, 1, "As for a trainer.");

namespace lockstep {
namespace {

void Run(CommandLine& /*flags*/) {
  const int64_t seed = absl::GetFlag(FLAGS_seed);
  const std::string recipe = absl::GetFlag(FLAGS_recipe);
  const auto source = OpenTrainingSet({absl::GetFlag(FLAGS_data)});
  const Sampler sampler(
      {source->size(), absl::GetFlag(FLAGS_batch_size),
       recipe != "probe" || absl::GetFlag(FLAGS_drop_last)},
      [&](int64_t epoch) { return source->Order(seed, epoch, absl::GetFlag(FLAGS_batch_size)); });
  std::vector<ViewRecipe> recipes = FlagChoice(FLAGS_recipe, NamedRecipes());
  for (ViewRecipe& view : recipes)
    view.size =
        view.SizeIn(Size::Square(absl::GetFlag(FLAGS_image_size)), absl::GetFlag(FLAGS_patch_size));
  ImageLoader loader(*source, StagedFor(c10::kCPU, {.views = recipes, .seed = seed}),
                     Steps(sampler, 0, absl::GetFlag(FLAGS_steps)));
  Value::List batches;
  while (const auto batch = loader.Next()) {
    KeyedRandom random(RandomUse::kKeyShuffle, {seed, std::ssize(batches)});
    Value::List views;
    for (const at::Tensor& view : ViewsOf(*batch, c10::kCPU)) views.emplace_back(Store(view));
    batches.emplace_back(
        Value::Dict{{"views", views},
                    {"labels", Store(LabelsOf(*source, batch->share.samples, c10::kCPU))},
                    {"shuffle", Store(at::tensor(random.Permutation(batch->share.global_size)))}});
  }
  WriteTorchFile(Value::Dict{{"steps_per_epoch", sampler.steps_per_epoch()}, {"batches", batches}},
                 absl::GetFlag(FLAGS_out));
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  return lockstep::RunTool(
      {"Usage: batch_dump DATA OUT\n\nSaves a trainer's global batches and key shuffles.",
       {&dump_flags}},
      argc, argv, lockstep::Run);
}
