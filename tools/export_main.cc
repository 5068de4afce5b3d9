#include <torch/types.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/io/json.h"
#include "models/io/output.h"
#include "models/repository/repository.h"
#include "models/text/model_folder.h"
#include "models/vision/backbone_file.h"
#include "models/vision/export/detectron2.h"
#include "models/vision/export/image_model.h"
#include "models/vision/families.h"
#include "models/weights/safetensors.h"
#include "models/weights/state_dict.h"
#include "models/weights/torch_writer.h"
#include "tools/support/backbone_flags.h"
#include "tools/support/tool.h"
#include "trainers/cli/flag_group.h"
#include "trainers/cli/output_flags.h"
#include "trainers/data/image/codecs/pixel_options.h"
#include "trainers/data/image/codecs/stored_pixels.h"

lockstep::FlagGroup export_flags{.heading = "Output",
                                 .aliases = {{"input", "checkpoint"}, {"output", "out"}},
                                 .included = {&output_flags}};

LOCKSTEP_FLAG(export_flags, std::string, out, "",
              "The file to write, whose extension chooses the format, or with --format the folder.",
              kPositional);
LOCKSTEP_FLAG(export_flags, std::string, format, "",
              "timm or transformers: write a folder that this library opens, with the classifier, "
              "its classes and the preprocessing. deit: write the .pth file of MoCo v3's "
              "convert_to_deit.py.");

namespace lockstep {
namespace {

constexpr char kUsage[] = R"(Usage: export MODEL OUT [FLAGS]
Writes an image model in float32. With --format=timm or transformers, OUT is a folder
for that library, and OUT.onnx is an ONNX model; these have the classifier.
The bare backbone goes to OUT.pth or OUT.safetensors, with the names of
torchvision or timm, or to OUT.pkl for detectron2. A text model goes to a
folder for transformers. For example:
  export runs/finetune classifier --format=timm)";

std::string ForDetectron2(Value::Dict tensors) {
  for (auto& [name, tensor] : tensors) name = Detectron2Name(name.AsString());
  // detectron2 takes a file with an author as already converted. This is what MoCo's script puts.
  return PickleWithNumpyArrays(
      Value::Dict{{"model", tensors}, {"__author__", "MOCO"}, {"matching_heuristics", true}});
}

// Returns the files of the model, and of an adapter's base model, that an export could replace.
std::vector<std::filesystem::path> InputsOf(const FoundModel& found) {
  std::vector<std::filesystem::path> inputs = FilesOfExport(found.name);
  inputs.emplace_back(found.name);
  if (found.adapter)
    std::ranges::move(FilesOfExport(found.adapter->BaseModel()), std::back_inserter(inputs));
  return inputs;
}

void WarnOfReadingFlags(const BackboneFile& file) {
  const PixelOptions pixels = StoredPixels(file.ReadingFlags());
  if (!pixels.changes_values()) return;
  LogWarning("the model's training images were read with " + PixelFlagsText(pixels) +
             "; other programs must prepare theirs alike");
}

void ExportText(FoundModel found, const std::filesystem::path& out) {
  const std::string format = absl::GetFlag(FLAGS_format);
  if (format.empty() ? out.has_extension() : format != "transformers")
    throw InputError(
        found.name,
        " is a text model, which is written only as a folder; give --format=transformers");
  Output output(FilesOfExport(out), absl::GetFlag(FLAGS_overwrite), InputsOf(found));
  if (found.files->In("").Find("modules.json"))
    LogWarning(
        "only the encoder is written, without its pooling and later steps; sentence-transformers "
        "opens " +
        found.name + " as it is");
  const ModelFolder model = ModelFolder::Open(std::move(found));
  model.Write(out, output);
  LogProgress(absl::StrCat("=> wrote ", model.name, " to ", out.string()));
}

void ExportWhole(FoundModel found, const std::filesystem::path& out, bool to_folder) {
  const bool timm =
      to_folder &&
      FlagChoice<bool>(FLAGS_format, {{"timm", true}, {"transformers", false}, {"deit", false}});
  const std::vector<std::filesystem::path> inputs = InputsOf(found);
  const BackboneFile file = BackboneFileFromFlags(std::move(found));
  const ImageModel model(file, ArchitectureFromFlags(file));
  file.Announce(model.architecture);
  if (to_folder) {
    const ImageModel::Folder folder = timm ? model.ForTimm() : model.ForTransformers();
    Output output(FilesOfExport(out), absl::GetFlag(FLAGS_overwrite), inputs);
    model.Write(folder, out, output);
  } else {
    Output output({out}, absl::GetFlag(FLAGS_overwrite), inputs);
    output.Write(out, model.Onnx());
    output.Commit();
  }
  WarnOfReadingFlags(file);
  const size_t outputs = model.classes.size();
  LogProgress(absl::StrCat("=> wrote ", model.architecture.name, " for ",
                           model.architecture.input.image_size.Text(), " pixels, with ",
                           outputs == 0   ? "no classifier"
                           : outputs == 1 ? "one output"
                                          : absl::StrCat(outputs, " classes"),
                           ", to ", out.string()));
}

void Run(CommandLine& /*flags*/) {
  const std::filesystem::path out = absl::GetFlag(FLAGS_out);
  FoundModel found = ModelFromFlags();
  if (found.is_text()) return ExportText(std::move(found), out);

  const std::string format = out.extension();
  const bool deit = absl::GetFlag(FLAGS_format) == "deit";
  const bool to_folder = !deit && !absl::GetFlag(FLAGS_format).empty();
  if (deit && format != ".pth")
    throw InputError("--format=deit writes a .pth file; end the name of ", out.string(), " so");
  if (to_folder && format == ".onnx")
    throw InputError("--format writes a folder; drop it to write ", out.string());
  if (to_folder || format == ".onnx") return ExportWhole(std::move(found), out, to_folder);
  if (format != ".pth" && format != ".pt" && format != ".safetensors" && format != ".pkl") {
    throw InputError("cannot tell the format of ", out.string(),
                     "; end its name in .onnx, .pth, .safetensors or .pkl, or give --format=timm "
                     "or transformers");
  }
  const std::vector<std::filesystem::path> inputs = InputsOf(found);
  BackboneFile file = BackboneFileFromFlags(std::move(found));
  file.DropClassifier();
  if (format == ".pkl" && file.family != &ResNetFamily())
    throw InputError("only a ResNet can be written for detectron2; use .pth or .safetensors");
  // Group and instance norm have the same tensors.
  const auto backbone =
      LoadBackbone(file, {file.HasBatchNorm() ? NormKind::kBatch : NormKind::kGroup});
  const Value::Dict tensors = StateDict(*backbone);
  const std::string description = file.DescribeBare(backbone->architecture());
  Output output({out}, absl::GetFlag(FLAGS_overwrite), inputs);
  const auto write = [&weights = output.Open(out)](std::string_view bytes) {
    weights.Write(bytes);
  };
  if (format == ".safetensors") {
    WriteSafetensors(tensors, write, description);
  } else if (format == ".pkl") {
    write(ForDetectron2(tensors));
  } else {
    WriteTorchArchive(deit ? Value::Dict{{"model", tensors}} : tensors, write, description);
  }
  output.Commit();
  WarnOfReadingFlags(file);
  LogProgress(absl::StrCat("=> wrote ", backbone->architecture().name, " (", tensors.size(),
                           " tensors) to ", out.string()));
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  return lockstep::RunTool({lockstep::kUsage, {&backbone_flags, &export_flags}}, argc, argv,
                           lockstep::Run);
}
