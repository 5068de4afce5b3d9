#include "trainers/vision/as_trained.h"

#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "trainers/data/image/codecs/stored_pixels.h"
#include "trainers/targets/saved_task.h"
#include "trainers/targets/target.h"

namespace lockstep {
namespace {

SavedTask SavedTaskOf(const BackboneFile& file) {
  return WhileUsing(file.name, [&] { return SavedTask::In(file.task).value_or(SavedTask()); });
}

}  // namespace

void ReadPixelsAsTrained(const std::string& name, const Value& flags, DataRequest& request) {
  const PixelOptions trained = WhileUsing(name, [&] { return StoredPixels(flags); });
  PixelOptions& pixels = request.pixels;
  if (!trained.exif_rotate && !request.exif_rotate_was_given) {
    pixels.exif_rotate = false;
    LogProgress("=> reading the images with --noexif_rotate, as in training");
  }

  const std::string text = PixelFlagsText(trained);
  if (text.empty() || text == PixelFlagsText(pixels)) return;
  if (pixels.changes_values()) {
    LogJobWarning(absl::StrCat(name, " was trained with ", text,
                               ", but these images are read with ", PixelFlagsText(pixels)));
    return;
  }
  pixels = {pixels.exif_rotate, trained.pixel_range, trained.bands};
  LogProgress(absl::StrCat("=> reading the images with ", text, ", as in training"));
}

LabelScheme SchemeOf(const BackboneFile& file) {
  LabelScheme scheme = WhileUsing(file.name, [&] {
    return SchemeOfOutputs(Value(file.task).Or("problem_type", "").AsString(), file.outputs());
  });
  if (!scheme.has_own_classes()) return scheme;
  scheme.classes = file.OutputNames();
  const LabelScheme saved = SavedTaskOf(file).scheme;
  scheme.separator = saved.separator;
  if (saved.thresholds.size() == scheme.classes.size()) scheme.thresholds = saved.thresholds;
  return scheme;
}

void ReadLabelsAsTrained(const BackboneFile& file, ListOptions& list) {
  const std::string separator = list.scheme.separator;
  list.scheme = SchemeOf(file);
  list.scheme.is_surely_single = true;
  if (!separator.empty()) list.scheme.separator = separator;
  if (!list.label_column.empty()) return;
  list.label_column = SavedTaskOf(file).Column("label_column");
  list.label_column_is_saved = !list.label_column.empty();
}

}  // namespace lockstep
