#include "trainers/vision/as_trained.h"

#include "absl/strings/str_join.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "trainers/targets/saved_task.h"
#include "trainers/targets/target.h"

namespace lockstep {
namespace {

PixelOptions TrainedPixels(const Value& flags) {
  PixelOptions options{.exif_rotate = flags.Or("exif_rotate", false).AsBool()};
  const Value::List range = flags.Or("pixel_range", Value::List()).AsList();
  if (range.size() == 2) options.pixel_range = {range[0].AsNumber(), range[1].AsNumber()};
  const Value bands = flags.Or("bands", Value::List());
  for (const Value& band : bands.AsList()) {
    if (band.AsInt() < 1 || band.AsInt() > UINT16_MAX)
      throw InputError("the model's stored --bands are damaged");
    options.bands.push_back(static_cast<int>(band.AsInt()));
  }
  return options;
}

// Returns the --pixel_range and --bands that give these options, or "" for the defaults.
std::string PixelFlagsText(const PixelOptions& options) {
  std::vector<std::string> flags;
  if (const auto& range = options.pixel_range)
    flags.push_back(absl::StrCat("--pixel_range=", range->low, ",", range->high));
  if (!options.bands.empty()) flags.push_back("--bands=" + absl::StrJoin(options.bands, ","));
  return absl::StrJoin(flags, " ");
}

SavedTask SavedTaskOf(const BackboneFile& file) {
  return WhileUsing(file.name, [&] { return SavedTask::In(file.task).value_or(SavedTask()); });
}

}  // namespace

Value::Dict ReadPixelsAsTrained(const std::string& name, const Value& flags, DataRequest& request) {
  const PixelOptions trained = TrainedPixels(flags);
  PixelOptions& pixels = request.pixels;
  if (trained.exif_rotate && !request.exif_rotate_was_given) {
    pixels.exif_rotate = true;
    LogProgress("=> reading the images with --exif_rotate, as in training");
  }
  const std::string text = PixelFlagsText(trained);
  if (text.empty() || text == PixelFlagsText(pixels)) return {};
  if (pixels.changes_values()) {
    LogJobWarning(absl::StrCat(name, " was trained with ", text,
                               ", but these images are read with ", PixelFlagsText(pixels)));
    return {};
  }
  pixels = {pixels.exif_rotate, trained.pixel_range, trained.bands};
  LogProgress(absl::StrCat("=> reading the images with ", text, ", as in training"));
  return {{"pixel_range", flags.Or("pixel_range", Value::List())},
          {"bands", flags.Or("bands", Value::List())}};
}

LabelScheme SchemeOf(const BackboneFile& file) {
  LabelScheme scheme = WhileUsing(file.name, [&] {
    return SchemeOfOutputs(Value(file.task).Or("problem_type", "").AsString(), file.outputs());
  });
  if (!scheme.has_own_classes()) return scheme;
  scheme.classes = file.classes;
  while (std::ssize(scheme.classes) < file.outputs())
    scheme.classes.push_back(std::to_string(scheme.classes.size()));
  const LabelScheme saved = SavedTaskOf(file).scheme;
  scheme.separator = saved.separator;
  if (saved.thresholds.size() == scheme.classes.size()) scheme.thresholds = saved.thresholds;
  return scheme;
}

void ReadLabelsAsTrained(const BackboneFile& file, ListOptions& list) {
  const std::string separator = list.scheme.separator;
  list.scheme = SchemeOf(file);
  if (!separator.empty()) list.scheme.separator = separator;
  if (!list.label_column.empty()) return;
  list.label_column = SavedTaskOf(file).Column("label_column");
  list.label_column_is_saved = !list.label_column.empty();
}

}  // namespace lockstep
