#include "trainers/data/image/image_data.h"

#include "absl/strings/str_cat.h"
#include "distributed/base/log.h"
#include "trainers/data/fingerprint.h"
#include "trainers/data/image/datasets/demo_images.h"
#include "trainers/data/image/datasets/image_files.h"
#include "trainers/data/image/datasets/raw_images.h"
#include "trainers/data/image/shards/shard_images.h"
namespace lockstep {

std::shared_ptr<const ImageSource> OpenCatalog(const DataRequest& request, Catalog catalog) {
  if (!catalog.raw_shape.empty())
    return std::make_shared<RawImages>(request.Root(), std::move(catalog), request.pixels);
  if (!catalog.containers.empty())
    return std::make_shared<ShardImages>(request.Root(), std::move(catalog), request.pixels);
  return std::make_shared<ImageFiles>(request.Root(), std::move(catalog), request.pixels);
}

ImageData OpenImageData(const DataRequest& request, Listing listing,
                        const std::vector<std::string>& classes) {
  const bool numbers_classes = request.list.scheme.has_one_class_a_row();
  if (numbers_classes && !classes.empty() && !listing.train.classes.empty())
    listing.train.AdoptClasses(classes, request.Root());
  ImageData data{OpenCatalog(request, std::move(listing.train)), nullptr, listing.warnings};
  if (listing.val.classes.empty()) return data;
  if (numbers_classes) listing.val.AdoptClasses(data.train->classes(), request.Root());
  data.val = OpenCatalog(request, std::move(listing.val));
  return data;
}

std::shared_ptr<const ImageSource> OpenTrainingSet(DataRequest request) {
  request.with_val = false;
  request.list.labels_optional = true;
  Listing listing = ListImageData(request);
  for (const std::string& warning : listing.warnings) LogWarning(warning);
  return OpenCatalog(request, std::move(listing.train));
}

ImageData DemoImageData() {
  return {std::make_shared<DemoImages>(1536, 0), std::make_shared<DemoImages>(384, 1)};
}

std::string Fingerprint(const ImageSource& source) {
  Fingerprinter fingerprint;
  for (int64_t i = 0; i < source.size(); ++i)
    fingerprint.Add(absl::StrCat(source.name(i), "/", source.label(i), "/"));
  return fingerprint.Text();
}

}  // namespace lockstep
