#include "trainers/audit/audit_images.h"

#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/io/value.h"
#include "trainers/audit/audited_rows.h"
#include "trainers/data/hold_out.h"
#include "trainers/data/image/data_request.h"
#include "trainers/data/image/datasets/image_source.h"
#include "trainers/data/image/datasets/listing.h"
#include "trainers/data/image/image_data.h"
#include "trainers/data/image/image_loader.h"
#include "trainers/inference/sorted_images.h"
#include "trainers/targets/label_scheme.h"
#include "trainers/targets/target.h"
#include "trainers/vision/eval/features.h"
#include "trainers/vision/eval/thumbnails.h"

namespace lockstep {
namespace {

std::shared_ptr<Target> TargetFor(LabelScheme scheme, const std::vector<Catalog>& catalogs) {
  std::vector<std::string> labels;
  for (const Catalog& catalog : catalogs)
    labels.insert(labels.end(), catalog.classes.begin(), catalog.classes.end());
  if (labels.empty()) return nullptr;
  if (scheme.finds_classes()) scheme.classes = scheme.ClassesAmong(labels);
  scheme.RequireUsableClasses();
  return MakeTarget(scheme);
}

AuditedRows::Row RowOf(const Target* target, const ImageSource& images, int64_t sample,
                       const std::string& path) {
  AuditedRows::Row row{.cells = Value::List(1, path),
                       .group = GroupNamed(images.group(sample).value_or(""))};
  if (target == nullptr || images.label(sample) < 0) return row;
  row.label = images.classes()[images.label(sample)];
  row.parsed = WhileUsing("the image " + path, [&] { return LabelFor(*target, images, sample); });
  return row;
}

}  // namespace

AuditedRows ImagesToAudit(const Embedder& embedder, DataRequest request) {
  request.list.partly_labelled = true;
  auto [catalogs, places, paths] = SortedImages(request, /*wants_labels=*/true);
  AuditedRows data{.columns = {"path"}, .target = TargetFor(request.list.scheme, catalogs)};

  std::vector<std::pair<std::shared_ptr<const ImageSource>, int64_t>> sources;  // By row.
  std::vector<at::Tensor> features;
  for (size_t set = 0; set < catalogs.size(); ++set) {
    Catalog& catalog = catalogs[set];
    if (data.target && data.target->scheme().has_one_class_a_row() && !catalog.classes.empty())
      catalog.AdoptClasses(data.target->scheme().classes, request.Root());
    const auto images = OpenCatalog(request, std::move(catalog));
    std::vector<int64_t> samples = SamplesIn({0, images->size()});
    std::vector<BadImage> found;
    features.push_back(embedder.Embed(*images, samples, found).cpu());

    std::set<int64_t> bad;
    for (const BadImage& image : found) bad.insert(image.sample);
    if (!found.empty())
      LogWarning(
          absl::StrCat(found.size(), " images are left out, such as this: ", found[0].problem));
    DropBad(bad, samples, features.back());
    for (const int64_t sample : samples) {
      data.rows.push_back(RowOf(data.target.get(), *images, sample, paths[places[set][sample]]));
      sources.emplace_back(images, sample);
    }
  }
  if (data.rows.empty()) throw InputError("no image of ", request.path.string(), " can be read");

  data.features = at::cat(features);
  data.show = [sources = std::move(sources)](int64_t row) {
    return Thumbnail(*sources[row].first, sources[row].second, "", "row");
  };
  return data;
}

}  // namespace lockstep
