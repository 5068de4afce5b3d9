#include <torch/torch.h>

#include "absl/flags/flag.h"
#include "distributed/base/cores.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/gpus.h"
#include "models/layers/placement.h"
#include "models/weights/atomic_file.h"
#include "models/weights/npy.h"
#include "models/weights/state_dict.h"
#include "tools/backbone_flags.h"
#include "tools/tool.h"
#include "trainers/data/image/image_files.h"
#include "trainers/data/image/image_folder.h"
#include "trainers/data/image/image_loader.h"
#include "trainers/engine/flag_checks.h"
#include "trainers/vision/features.h"
#include "trainers/vision/image_job.h"
#include "trainers/vision/norm_flags.h"

ABSL_FLAG(std::string, data, "", "A folder with images at any depth.");
ABSL_FLAG(std::string, out, "",
          "The .npy file to write. The list of images goes beside it, as .txt.");
ABSL_FLAG(std::optional<int>, image_size, std::nullopt,
          "The side of the centre crop. By default, the one that a Lockstep checkpoint was trained "
          "at, and otherwise 224, or 32 for the _cifar networks.");
ABSL_FLAG(int64_t, batch_size, 32, "Images in a batch.");
ABSL_FLAG(std::optional<int>, workers, std::nullopt, "Loader threads. By default, one per core.");

namespace lockstep {
namespace {

constexpr char kUsage[] = R"(Usage: embed CHECKPOINT DATA OUT [FLAGS]

Writes the pooled, unnormalised features of a folder's images, sorted by path.
It runs on the first visible GPU, if there is one. For example:

  embed runs/moco/checkpoint.pth.tar photos features.npy)";

std::string FileList(const ImageSource& images) {
  std::string list;
  for (int64_t i = 0; i < images.size(); ++i) {
    if (images.name(i).find_first_of("\r\n") != std::string::npos) {
      throw InputError("the name of ", images.name(i), " holds a line break; rename the file");
    }
    absl::StrAppend(&list, images.name(i), "\n");
  }
  return list;
}

void Run() {
  at::set_num_threads(UsableCores());
  std::filesystem::path out = absl::GetFlag(FLAGS_out);
  if (out.extension() != ".npy") out += ".npy";  // As numpy.save does.
  const BackboneFile file = BackboneFileFromFlags();
  const auto backbone = LoadBackbone(file, NormFromFlags().kind);
  if (SystemGpus().Count() > 0) {
    SystemGpus().Select(0);
    Place(*backbone, {c10::Device(c10::kCUDA, 0)});
  }
  const Embedder embedder{*backbone,
                          FlagInRange(FLAGS_image_size, 1, kMaxImageSize)
                              .value_or(TrainedImageSize(file.file).value_or(
                                  backbone->architecture().small_stem ? 32 : 224)),
                          FlagInRange(FLAGS_workers, 0, 4096).value_or(UsableCores()),
                          FlagInRange(FLAGS_batch_size, 1)};
  Witnesses witnesses;
  const ImageFiles images(absl::GetFlag(FLAGS_data),
                          ListEverything(absl::GetFlag(FLAGS_data), "", witnesses));
  if (images.size() == 0) throw InputError("there are no images in ", absl::GetFlag(FLAGS_data));
  const std::string list = FileList(images);
  PrepareOutput(out, file.file.path());

  LogProgress(absl::StrCat("=> embedding ", images.size(), " images with ",
                           backbone->architecture().name, " at ", embedder.side, " pixels"));
  AtomicFile features(out);
  features.Write(NpyHeader(images.size(), backbone->architecture().features()));
  embedder.ForEachBatch(images, SamplesIn({0, images.size()}),
                        [&](const at::Tensor& rows) { features.Write(Store(rows).bytes()); });
  const std::filesystem::path list_path = std::filesystem::path(out).replace_extension(".txt");
  WriteAtomically(list_path, list);
  features.Commit();
  LogProgress(absl::StrCat("=> wrote ", out.string(), " and ", list_path.string()));
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  return lockstep::RunTool({.usage = lockstep::kUsage,
                            .groups = {{"tools/backbone_flags.cc", "Backbone"},
                                       {"trainers/vision/norm_flags.cc", "Normalisation"},
                                       {__FILE__, "Images"}},
                            .positionals = {"checkpoint", "data", "out"},
                            .aliases = {{"j", "workers"}, {"b", "batch_size"}}},
                           argc, argv, lockstep::Run);
}
