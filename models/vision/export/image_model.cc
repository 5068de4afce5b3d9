#include "models/vision/export/image_model.h"

#include <torch/types.h>

#include "distributed/base/input_error.h"
#include "models/io/atomic_file.h"
#include "models/io/format_version.h"
#include "models/io/json.h"
#include "models/repository/repository.h"
#include "models/vision/export/family_export.h"
#include "models/vision/export/onnx_convolutions.h"
#include "models/weights/safetensors.h"
#include "models/weights/state_dict.h"

namespace lockstep {

ImageModel::ImageModel(const BackboneFile& file, Architecture for_export)
    : architecture(std::move(for_export)),
      classes(file.OutputNames()),
      task(file.task),
      reading_flags(file.ReadingFlags()) {
  if (!file.HasBatchNorm() && file.family->has_batch_norm) {
    throw InputError(file.name,
                     " has group or instance norm, which only .pth and .safetensors files take");
  }
  const auto backbone = MakeBackbone(architecture);
  file.LoadInto(*backbone);
  Value state = StateDict(*backbone);
  if (const auto fit = ExportOf(*file.family).fit_to_size) fit(architecture, state);
  tensors = state.AsDict();
  if (file.outputs() > 0) {
    const LinearHead head(architecture.feature_dim, file.outputs(), LinearInit::kPyTorch);
    WhileUsing(file.name, [&] { LoadStateDict(head, file.classifier); });
    classifier = StateDict(head);
  }
}

ImageModel::Folder ImageModel::ForTimm() const {
  const std::string& head = architecture.family->head;
  Value::Dict all = tensors;
  std::ranges::move(WithPrefix(classifier, head + "."), std::back_inserter(all));
  const auto [name, arguments, first_conv, has_fixed_size, state] =
      ExportOf(*architecture.family).for_timm(architecture, all);
  Value::Dict input = architecture.input.ToTimm();
  input.insert(input.end(), {{"fixed_input_size", has_fixed_size},
                             {"num_classes", std::ssize(classes)},
                             {"first_conv", first_conv},
                             {"classifier", head}});
  Value::Dict config = {{"architecture", name},
                        {"num_classes", std::ssize(classes)},
                        {"num_features", architecture.feature_dim},
                        {"pretrained_cfg", input}};
  if (!arguments.empty()) config.emplace_back("model_args", arguments);
  if (!classes.empty())
    config.emplace_back("label_names", Value::List(classes.begin(), classes.end()));
  return {state.AsDict(), config};
}

ImageModel::Folder ImageModel::ForTransformers() const {
  const auto convert = ExportOf(*architecture.family).for_transformers;
  if (convert == nullptr)
    throw InputError(architecture.name,
                     " is not written for transformers; use --format=timm, which its pipelines "
                     "open too, or ONNX");
  const TransformersNetwork network = convert(architecture, tensors);
  Folder folder{
      network.tensors,
      {{"model_type", network.type},
       {"architectures",
        Value::List{network.class_name + (classes.empty() ? "Model" : "ForImageClassification")}}},
      architecture.input.ToTransformers()};
  folder.config.insert(folder.config.end(), network.config.begin(), network.config.end());
  if (classes.empty()) return folder;

  folder.tensors = WithPrefix(std::move(folder.tensors), network.type + ".");
  const Value head = classifier;
  at::Tensor weight = Restore(head.At("weight").AsTensor());
  if (network.adds_patch_mean) weight = at::cat({weight, at::zeros_like(weight)}, 1);
  const std::string& path = network.classifier;
  folder.tensors.insert(folder.tensors.end(),
                        {{path + "weight", Store(weight)}, {path + "bias", head.At("bias")}});
  std::ranges::move(LabelEntries(classes), std::back_inserter(folder.config));
  return folder;
}

bool ImageModel::is_calibrated() const { return ExportOf(*architecture.family).is_calibrated; }

std::string ImageModel::Onnx(const OnnxInt8* int8) const {
  const auto [width, height] = architecture.input.image_size;
  OnnxGraph graph;
  graph.Input(kOnnxInput, "float32", {"batch", 3, height, width});
  const std::string features =
      ExportOf(*architecture.family).onnx_features(architecture, tensors, graph, int8);
  OnnxGraph::Metadata metadata = {
      {kImageModelFormat.key, std::to_string(kImageModelFormat.version)},
      {"preprocessing", ToJson(architecture.input.ToTimm())},
      {"lockstep_flags", ToJson(reading_flags)}};
  if (classes.empty()) {
    graph.Output(features, "features", {"batch", architecture.feature_dim});
    return graph.Finish(metadata);
  }

  OnnxLayers head(graph, WithPrefix(classifier, "classifier."));
  graph.Output(head.Linear(features, "classifier"), "logits", {"batch", std::ssize(classes)});
  for (const auto& [key, value] : task) metadata.emplace_back(key.AsString(), TextOf(value));
  metadata.emplace_back("classes", ToJson(Value::List(classes.begin(), classes.end())));
  return graph.Finish(metadata);
}

void ImageModel::Write(const Folder& folder, const std::filesystem::path& path,
                       Output& output) const {
  Value::Dict config = folder.config;
  config.insert(config.end(), task.begin(), task.end());
  config.emplace_back(kImageModelFormat.key, kImageModelFormat.version);
  config.emplace_back("lockstep_flags", reading_flags);

  AtomicFile& weights = output.Open(path / "model.safetensors");
  WriteSafetensors(folder.tensors, [&](std::string_view bytes) { weights.Write(bytes); });
  if (!folder.preprocessor.empty())
    output.Write(path / "preprocessor_config.json", ToJson(folder.preprocessor, 2) + "\n");
  output.Write(path / "config.json", ToJson(config, 2) + "\n");
  output.Commit();
}

}  // namespace lockstep
