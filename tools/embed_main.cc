#include <torch/types.h>

#include <map>

#include "distributed/base/cores.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/gpus/gpus.h"
#include "models/io/atomic_file.h"
#include "models/kernels/choice.h"
#include "models/kernels/kernel_mode.h"
#include "models/layers/placement.h"
#include "models/weights/npy.h"
#include "models/weights/state_dict.h"
#include "tools/backbone_flags.h"
#include "tools/tool.h"
#include "trainers/cli/data_flags.h"
#include "trainers/cli/flag_group.h"
#include "trainers/cli/model_flags.h"
#include "trainers/data/image/datasets/image_data.h"
#include "trainers/data/image/datasets/image_folder.h"
#include "trainers/data/image/image_loader.h"
#include "trainers/engine/precision.h"
#include "trainers/vision/eval/features.h"
#include "trainers/vision/image_setup.h"

lockstep::FlagGroup embed_flags{.heading = "Images",
                                .aliases = {{"j", "workers"}, {"b", "batch_size"}}};

LOCKSTEP_FLAG(embed_flags, std::string, data, "",
              "A folder with images at any depth, or any other data set that the trainers take.",
              kPositional);
LOCKSTEP_FLAG(embed_flags, std::string, out, "",
              "The .npy file to write. The list of images goes beside it, as .txt.", kPositional);
LOCKSTEP_FLAG(
    embed_flags, std::optional<int>, image_size, std::nullopt,
    "The side of the centre crop. By default, the one that a Lockstep checkpoint was trained "
    "at, and otherwise 224, or 32 for the _cifar networks.");
LOCKSTEP_FLAG(embed_flags, int64_t, batch_size, 32, "Images in a batch.");
LOCKSTEP_FLAG(embed_flags, std::optional<int>, workers, std::nullopt,
              "Loader threads. By default, one per core.");

namespace lockstep {
namespace {

constexpr char kUsage[] = R"(Usage: embed CHECKPOINT DATA OUT [FLAGS]

Writes the pooled, unnormalised features of a folder's images, sorted by path.
It runs on the first visible GPU, if there is one. For example:

  embed runs/moco/checkpoint.pth.tar photos features.npy)";

// The loose images below a folder or, if it has none, the splits of the data set that it is.
std::vector<Catalog> ListAll(const DataRequest& request) {
  FileStamps stamps;
  const ListOptions& list = request.list;
  if (std::filesystem::is_directory(request.path) && list.path_column.empty() &&
      list.image_root.empty()) {
    const Catalog loose = ListEverything(request.path, "", stamps);
    if (!loose.names.empty() && !loose.passed_over.empty()) {
      LogWarning(absl::StrCat(request.path.string(), " has names that are left out, ",
                              loose.passed_over.size(), " in all: the first is ",
                              loose.passed_over[0]));
    }
    if (!loose.names.empty()) return {loose};
  }
  Listing listing = ListImageData(request);
  for (const std::string& warning : listing.warnings) LogWarning(warning);
  listing.unused.insert(listing.unused.end(), {listing.train, listing.val});
  return listing.unused;
}

// Returns the list of all images by path, and gives each image of each catalog its row in that.
std::string SortByPath(const std::vector<Catalog>& catalogs,
                       std::vector<std::vector<int64_t>>& rows) {
  std::multimap<std::string, int64_t*> sorted;
  rows.resize(catalogs.size());
  for (size_t set = 0; set < catalogs.size(); ++set) {
    rows[set].resize(catalogs[set].names.size());
    for (size_t i = 0; i < rows[set].size(); ++i) {
      sorted.emplace(std::filesystem::path(catalogs[set].folder) / catalogs[set].names[i],
                     &rows[set][i]);
    }
  }
  std::string list;
  for (int64_t next = 0; const auto& [path, row] : sorted) {
    if (path.find_first_of("\r\n") != std::string::npos)
      throw InputError("the name of ", path, " holds a line break; rename the file");
    absl::StrAppend(&list, path, "\n");
    *row = next++;
  }
  return list;
}

void Run() {
  at::set_num_threads(UsableCores());
  std::filesystem::path out = absl::GetFlag(FLAGS_out);
  if (out.extension() != ".npy") out += ".npy";  // As numpy.save does.
  const BackboneFile file = BackboneFileFromFlags();
  const Architecture& architecture = file.DetectArchitecture();
  const int side = FlagInRange(FLAGS_image_size, 1, kMaxImageSize)
                       .value_or(TrainedImageSize(file.file).value_or(architecture.image_size));
  const int64_t batch_size = FlagInRange(FLAGS_batch_size, 1);
  const Precision precision = EvalPrecisionFromFlags();
  const c10::Device device = SystemGpus().Count() > 0 ? c10::Device(c10::kCUDA, 0) : c10::kCPU;
  const auto select = [device] {
    if (!device.is_cpu()) SystemGpus().Select(device.index());
  };
  select();
  NormOptions norm{NormFromFlags().kind};
  Workload workload{device, TypeOf(precision), TypeOf(precision), {batch_size, side, side, 3}};
  if (norm.kind == NormKind::kBatch) {
    workload.norms = architecture.family->norm_calls(architecture, batch_size, side,
                                                     {.training = false, .backward = false});
  }
  norm.kernels = ChooseKernels(workload, KernelModeFromFlags(), /*deterministic=*/false, nullptr);
  const auto backbone = LoadBackbone(file, norm);
  Place(*backbone, {device});
  const Embedder embedder{
      *backbone,  side,   FlagInRange(FLAGS_workers, 0, 4096).value_or(UsableCores()),
      batch_size, select, precision};
  DataRequest request = DataRequestFromFlags(absl::GetFlag(FLAGS_data));
  request.with_unused = request.list.labels_optional = true;
  if (const std::string warning = PixelWarning(file.file, request.pixels); !warning.empty())
    LogWarning(warning);
  const std::vector<Catalog> catalogs = ListAll(request);
  std::vector<std::vector<int64_t>> rows;
  const std::string list = SortByPath(catalogs, rows);
  const int64_t count = std::ranges::count(list, '\n');
  PrepareOutput(out, file.file.path());
  const std::filesystem::path list_path = std::filesystem::path(out).replace_extension(".txt");
  PrepareOutput(list_path, request.path);
  if (std::filesystem::exists(list_path) && !std::filesystem::exists(out))
    throw InputError("the list of images would replace ", list_path.string(),
                     "; choose another name for the output");

  LogProgress(absl::StrCat("=> embedding ", count, " images with ", backbone->architecture().name,
                           " at ", embedder.side, " pixels"));
  AtomicFile features(out);
  const std::string header = NpyHeader(count, backbone->architecture().feature_dim);
  features.Write(header);
  for (size_t set = 0; set < catalogs.size(); ++set) {
    const auto images = OpenCatalog(request, catalogs[set]);
    embedder.ForEachBatch(
        *images, SamplesIn({0, images->size()}),
        [&](const std::vector<int64_t>& samples, const at::Tensor& batch,
            const std::vector<BadImage>& bad) {
          if (!bad.empty())
            throw InputError(
                bad[0].problem,
                "; replace or remove it. A trainer's --check_data lists all such images");
          const at::Tensor on_host = batch.cpu();
          for (int64_t i = 0; i < std::ssize(samples); ++i) {
            const StoredTensor row = Store(on_host[i]);
            features.Seek(std::ssize(header) + rows[set][samples[i]] * std::ssize(row.bytes()));
            features.Write(row.bytes());
          }
        });
  }
  // Whenever this is cut short, no list lies beside features that it is not of.
  AtomicFile names(list_path);
  names.Write(list);
  names.Sync();
  features.Sync();
  std::filesystem::remove(list_path);
  features.Commit();
  names.Commit();
  LogProgress(absl::StrCat("=> wrote ", out.string(), " and ", list_path.string()));
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  return lockstep::RunTool(
      {lockstep::kUsage, {&backbone_flags, &norm_flags, &embed_flags, &data_flags, &kernel_flags}},
      argc, argv, lockstep::Run, lockstep::kKernelFaultAdvice);
}
