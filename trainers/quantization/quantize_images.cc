#include "trainers/quantization/quantize_images.h"

#include <optional>

#include "distributed/base/cores.h"
#include "distributed/base/input_error.h"
#include "models/layers/heads.h"
#include "models/weights/state_dict.h"
#include "trainers/data/image/image_data.h"
#include "trainers/inference/set_scorer.h"
#include "trainers/inference/sorted_images.h"
#include "trainers/quantization/agreement.h"
#include "trainers/vision/as_trained.h"
#include "trainers/vision/eval/features.h"

namespace lockstep {
namespace {

constexpr int64_t kBatchSize = 32;

// A model with its data. It has a target if it has a classifier.
struct Trial {
  // Returns the outputs, or else the features, of all readable images.
  at::Tensor Run(const EvalMode& mode, const std::string& precision) const {
    const Embedder embedder{*backbone, UsableCores(), kBatchSize, {}, mode};
    std::vector<at::Tensor> parts;
    for (const Catalog& catalog : catalogs) {
      const auto images = OpenCatalog(request, catalog);
      std::vector<int64_t> samples = SamplesIn({0, images->size()});
      std::vector<BadImage> bad;
      at::Tensor outputs = embedder.Embed(*images, samples, bad);
      if (!bad.empty())
        throw InputError(bad[0].problem,
                         "; replace or remove it. A trainer's --check_data lists all such images");
      parts.push_back((head ? head->forward(outputs) : outputs).detach().to(at::kDouble));
      if (!head) continue;

      SetScorer scorer(*target, catalog);
      for (const int64_t sample : samples) scorer.Add(*images, sample, parts.back()[sample]);
      scorer.Log(precision);
    }
    return at::cat(parts);
  }

  std::shared_ptr<Backbone> backbone;
  std::shared_ptr<Head> head;
  std::shared_ptr<Target> target;
  DataRequest request;
  std::vector<Catalog> catalogs;
};

}  // namespace

OnnxInt8 QuantizeOnImages(const BackboneFile& file, const Architecture& architecture,
                          DataRequest request, bool calibrates) {
  Trial trial{MakeBackbone(architecture)};
  file.LoadInto(*trial.backbone);
  trial.backbone->eval();
  ReadPixelsAsTrained(file.name, file.training_flags, request);
  if (file.outputs() > 0) {
    ReadLabelsAsTrained(file, request.list);
    trial.target = MakeTarget(request.list.scheme);
    trial.head = std::make_shared<LinearHead>(architecture.feature_dim, file.outputs(),
                                              LinearInit::kPyTorch);
    LoadStateDict(*trial.head, file.classifier);
  }
  trial.request = request;
  trial.catalogs = SortedImages(request, /*wants_labels=*/file.outputs() > 0).catalogs;

  const EvalMode in_float, in_int8(Precision::kInt8);
  std::optional<Calibration> calibration;
  if (calibrates) calibration.emplace(*trial.backbone, in_float.packed());
  const at::Tensor before = trial.Run(in_float, "fp32");

  OnnxInt8 int8 = calibration ? calibration->Result() : OnnxInt8();
  SimulateOnnxInt8(*trial.backbone, int8, in_int8.packed());
  const at::Tensor after = trial.Run(in_int8, "int8");
  trial.target ? LogChangedAnswers(*trial.target, before, after) : LogCosines(before, after);
  return int8;
}

}  // namespace lockstep
