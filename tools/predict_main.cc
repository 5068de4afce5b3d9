#include <torch/types.h>

#include <map>

#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/io/atomic_file.h"
#include "models/kernels/kernel_mode.h"
#include "models/layers/placement.h"
#include "models/weights/state_dict.h"
#include "tools/backbone_flags.h"
#include "tools/inference.h"
#include "tools/tool.h"
#include "trainers/cli/flag_group.h"
#include "trainers/data/image/datasets/image_data.h"
#include "trainers/inference/answer_table.h"
#include "trainers/inference/sorted_images.h"
#include "trainers/vision/eval/class_scores.h"
#include "trainers/vision/trained_pixels.h"

lockstep::FlagGroup predict_flags{.heading = "Output"};

LOCKSTEP_FLAG(predict_flags, std::string, out, "", "The .csv or .jsonl file to write.",
              kPositional);

namespace lockstep {
namespace {

constexpr char kUsage[] = R"(Usage: predict MODEL DATA OUT.csv [FLAGS]
Classifies images, and writes a row for each, sorted by path. If they have
labels, it also prints the accuracy and the worst classes. It runs on the first
visible GPU, if there is one. For example:
  predict runs/finetune photos predictions.csv)";

// Returns the model's number for each class of the catalog, or -1.
std::vector<int64_t> MatchClasses(const Catalog& catalog, const std::vector<std::string>& classes) {
  std::vector<int64_t> numbers;
  std::map<std::string, int64_t> known;
  for (size_t i = 0; i < classes.size(); ++i) known.emplace(classes[i], i);
  for (const std::string& name : catalog.classes)
    numbers.push_back(known.contains(name) ? known[name] : -1);
  return numbers;
}

void PrintScores(const Catalog& catalog, const std::vector<int64_t>& numbers,
                 const ClassScores& scores) {
  const std::string set = catalog.folder.empty() ? "" : catalog.folder + ": ";
  const auto unknown =
      std::ranges::count_if(catalog.labels, [&](int32_t label) { return numbers[label] < 0; });
  if (unknown > 0) {
    LogProgress(absl::StrCat(
        "=> ", set, unknown, " images are not scored, as the model has no class such as '",
        catalog.classes[std::ranges::find(numbers, -1) - numbers.begin()], "'"));
  }
  for (bool first = true; const std::string& line : scores.Lines())
    LogProgress((std::exchange(first, false) ? "=> " + set : " ") + line);
}

void Run() {
  const std::filesystem::path out = absl::GetFlag(FLAGS_out);
  const BackboneFile file = BackboneFileFromFlags();
  if (file.outputs() == 0) {
    throw InputError(file.name,
                     " has no classifier; train one with finetune or lincls, giving it as "
                     "--pretrained, or take its features with embed");
  }
  std::vector<std::string> classes = file.classes;
  if (classes.empty())
    LogProgress("=> the model does not name its classes, so they go by their numbers");
  while (std::ssize(classes) < file.outputs()) classes.push_back(std::to_string(classes.size()));
  AnswerTable answers(out, classes);

  const auto [device, backbone, embedder] = Inference(file);
  LinearHead head(backbone->architecture().feature_dim, file.outputs(), LinearInit::kPyTorch);
  WhileUsing(file.name, [&] { LoadStateDict(head, file.classifier); });
  Place(head, {device});
  DataRequest request = InferenceData(file);
  request.pixels.exif_rotate |= TrainedPixels(file.training_flags).exif_rotate;
  const auto [catalogs, rows, paths] = SortedImages(request, /*wants_labels=*/true);
  PrepareOutput(out, request.path);
  // A list within the data's folder may be its labels.
  if (std::filesystem::exists(out) && !AnswerTable::Wrote(out))
    throw InputError(out.string(), " holds something other than predictions; choose another name");
  LogProgress(absl::StrCat("=> classifying ", paths.size(), " images with ",
                           backbone->architecture().name, " at ", embedder.side, " pixels"));

  int64_t unreadable = 0;
  for (size_t set = 0; set < catalogs.size(); ++set) {
    const auto images = OpenCatalog(request, catalogs[set]);
    const std::vector<int64_t> numbers = MatchClasses(catalogs[set], classes);
    ClassScores scores(classes);
    embedder.ForEachBatch(
        *images, SamplesIn({0, images->size()}),
        [&](const std::vector<int64_t>& samples, const at::Tensor& features,
            const std::vector<BadImage>& bad) {
          const c10::impl::ExcludeDispatchKeyGuard full_precision(c10::autocast_dispatch_keyset);
          const at::Tensor probabilities = head.forward(features).softmax(1).cpu();
          if (!probabilities.isfinite().all().item<bool>())
            throw InputError(file.name, " gives values that are not finite, so it is damaged");
          for (int64_t i = 0; i < std::ssize(samples); ++i) {
            const int64_t sample = samples[i];
            if (const auto found = std::ranges::find(bad, sample, &BadImage::sample);
                found != bad.end()) {
              answers.SetError(rows[set][sample], found->problem);
              ++unreadable;
              continue;
            }
            answers.Set(rows[set][sample], probabilities[i]);
            const int64_t label = numbers.empty() ? -1 : numbers[images->label(sample)];
            if (label >= 0) scores.Add({sample, label, probabilities[i].argmax().item<int64_t>()});
          }
        });
    PrintScores(catalogs[set], numbers, scores);
  }
  answers.Write(paths);
  if (unreadable > 0)
    LogWarning(absl::StrCat(unreadable, " of the ", paths.size(),
                            " images cannot be read; their rows give the cause under 'error'"));
  LogProgress("=> wrote " + out.string());
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  return lockstep::RunTool({lockstep::kUsage, {&backbone_flags, &inference_flags, &predict_flags}},
                           argc, argv, lockstep::Run, lockstep::kKernelFaultAdvice);
}
