#include "trainers/inference/image_answers.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/layers/heads.h"
#include "models/layers/placement.h"
#include "models/weights/state_dict.h"
#include "trainers/data/image/image_data.h"
#include "trainers/inference/answer_table.h"
#include "trainers/inference/heat_maps.h"
#include "trainers/inference/set_scorer.h"
#include "trainers/inference/sorted_images.h"
#include "trainers/targets/target.h"
#include "trainers/vision/as_trained.h"

namespace lockstep {

void PredictImages(const BackboneFile& file, const Embedder& embedder, DataRequest request,
                   const ImageAnswerOptions& options, AnswerWriter& writer) {
  ReadLabelsAsTrained(file, request.list);
  const std::shared_ptr<Target> target = MakeTarget(request.list.scheme);
  if (target->scheme().has_own_classes() && file.classes.empty())
    LogProgress("=> the model does not name its classes, so they go by their numbers");

  const Architecture& architecture = embedder.backbone.architecture();
  LinearHead head(architecture.feature_dim, file.outputs(), LinearInit::kPyTorch);
  WhileUsing(file.name, [&] { LoadStateDict(head, file.classifier); });
  Place(head, {embedder.backbone.parameters().front().device()});

  const auto [catalogs, rows, paths] = SortedImages(request, /*wants_labels=*/true);
  LogProgress(absl::StrCat("=> classifying ", paths.size(), " images with ", architecture.name,
                           " at ", architecture.input.image_size.Text(), " pixels"));
  AnswerTable answers(writer, *target, paths, options.top_k);
  std::optional<HeatMaps> heat_maps;
  if (!options.heat_maps.empty())
    heat_maps.emplace(options.heat_maps, options.overwrite, paths, embedder, head, *target);
  int64_t unreadable = 0;
  for (size_t set = 0; set < catalogs.size(); ++set) {
    const auto images = OpenCatalog(request, catalogs[set]);
    SetScorer scorer(*target, catalogs[set]);
    const auto answer = [&](const std::vector<int64_t>& samples, const at::Tensor& features,
                            const std::vector<BadImage>& bad) {
      const at::Tensor outputs = head.forward(features).cpu().to(at::kDouble).contiguous();
      if (!outputs.isfinite().all().item<bool>())
        throw InputError(file.name, " gives values that are not finite, so it is damaged");

      for (int64_t i = 0; i < std::ssize(samples); ++i) {
        const int64_t row = rows[set][samples[i]];
        if (const auto found = std::ranges::find(bad, samples[i], &BadImage::sample);
            found != bad.end()) {
          answers.SetError(row, found->problem);
          ++unreadable;
        } else {
          answers.Set(row,
                      {outputs[i].const_data_ptr<double>(), static_cast<size_t>(outputs.size(1))});
          scorer.Add(*images, samples[i], outputs[i]);
          if (heat_maps) heat_maps->Write(row, *images, samples[i]);
        }
      }
    };
    embedder.ForEachBatch(*images, SamplesIn({0, images->size()}), answer);
    scorer.Log();
  }

  answers.Finish();
  if (heat_maps) LogProgress("=> the heat maps are in " + options.heat_maps.string());
  if (unreadable > 0)
    LogWarning(absl::StrCat(unreadable, " of the ", paths.size(),
                            " images cannot be read; their rows give the cause under 'error'"));
}

}  // namespace lockstep
