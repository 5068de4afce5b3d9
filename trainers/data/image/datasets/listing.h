// The list of a data set's images. Making it can take minutes on a network file system, so one rank
// does that and sends the result to the others, and a restart reuses it.

#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_LISTING_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_LISTING_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trainers/targets/label_scheme.h"

namespace lockstep {

// The images of one split. Paths are relative to the data set, which nodes may mount anywhere.
struct Catalog {
  std::string folder;
  // The distinct labels, which are the classes unless an image has several or a number. It is empty
  // if the images have no labels.
  std::vector<std::string> classes;
  std::vector<std::string> names;   // These are relative to `folder`.
  std::vector<int32_t> labels;      // An unlabelled row of a partly labelled list has -1.
  std::vector<std::string> groups;  // It is empty unless a list has the column of --group_column.
  // These are left out and not encoded: images beside the class folders, and names with a reason.
  int64_t strays = 0;
  std::vector<std::string> passed_over;
  std::string unread;   // It is one file whose format is not read, with the name of that format.
  std::string split;    // A list's own word for it, if there is one. It is not encoded either.
  std::string reading;  // It tells the user which folders or columns were taken for what.

  // If images share files, such as shards, these hold the files, and each image's file and byte
  // range. `folder` is then only the split's name.
  std::vector<std::string> containers;
  std::vector<int32_t> container;
  std::vector<int64_t> offsets;
  std::vector<int64_t> sizes;
  std::vector<int32_t> raw_shape;  // For raw pixels, this is channels, height and width.

  std::filesystem::path FileOf(size_t index) const {
    return containers.empty() ? std::filesystem::path(folder) / names[index]
                              : std::filesystem::path(containers[container[index]]);
  }

  // Labels that are all whole numbers are the class numbers. Others are numbered in sorted order,
  // as torchvision numbers folders. Throws InputError for two numbers such as "01" and "1".
  void SetLabels(const std::vector<std::string>& texts);

  // Keeps labels that are no single classes as they are spelled.
  void SetLabelTexts(const std::vector<std::string>& texts);

  // Returns a sentence that follows the set's name if some classes have no images, or else "".
  std::string EmptyClassWarning() const;

  // Removes the images whose class is none of `known`, and returns how many there were.
  int64_t KeepClasses(const std::vector<std::string>& known);

  // Removes the classes that have no images and that `is_no_class`.
  void DropEmptyClasses(const std::function<bool(const std::string&)>& is_no_class);

  // Renumbers the labels to those of `wanted`, by name. Throws InputError if one is not there.
  void AdoptClasses(const std::vector<std::string>& wanted, const std::filesystem::path& root);
};

// Returns the class number that a label spells, such as "7", "7.0" or "7.00e+00", or else -1.
int32_t ClassNumber(std::string_view text);

// Records the size and mtime of each folder and file that a listing read, to validate a cached one.
class FileStamps {
 public:
  // Call it before reading `path`.
  void Add(const std::filesystem::path& path);
  bool Unchanged() const;

  std::map<std::string, std::string> by_path;
};

// What the user says about the data's lists. The flags of the same names say what each means.
struct ListOptions {
  std::string path_column;
  std::string label_column;
  std::filesystem::path image_root;
  std::string encoding;
  // Labels and validation sets that cannot be used are left out with a warning, and not refused.
  bool labels_optional = false;
  bool partly_labelled = false;  // The training split may have rows with no label.
  LabelScheme scheme{TargetKind::kClasses};
  bool label_column_is_saved = false;  // It is a model's, so a list that lacks it has no labels.
  std::optional<bool> header;
  bool all_formats = false;  // Images that torchvision does not list, such as GIF files, count too.
  std::string group_column;
};

inline constexpr char kValidationIsLeftOut[] =
    "Training does not need that validation set, so it is left out";

// What the readers of lists and shards are given, and what they note.
struct ListContext {
  // Calls `read`. If labels are optional, an InputError from it becomes a warning that
  // `consequence` ends, and the result is false.
  bool Try(const std::function<void()>& read, std::string_view consequence) const;

  ListOptions options;
  FileStamps& stamps;
  std::vector<std::string>& warnings;
};

struct Listing {
  std::string Encode() const;
  // Returns nullopt if the text is damaged or of another version.
  static std::optional<Listing> Decode(std::string_view text);

  std::string request;  // Only a DataRequest with this key may reuse the listing.
  Catalog train;
  Catalog val;                  // It is empty unless both splits have labels.
  std::string val_split;        // It is "test" if the data has no other split to validate on.
  Catalog test;                 // It is empty unless it was asked for, and has labels.
  std::vector<Catalog> unused;  // These further splits are not encoded.
  std::vector<std::string> warnings;
  FileStamps stamps;
};

// Returns the positions of the missing labels: empty ones, -1 in any spelling unless all others are
// 1, spreadsheet errors, and, if all the others are numbers, any that MarksMissing accepts.
std::vector<size_t> MissingLabels(const std::vector<std::string>& labels);

enum class Split { kTrain, kVal, kTest };

// Returns the split that the last such word in `name` names, as in "seg_Train" or "set-val-0.tar".
std::optional<Split> SplitIn(std::string_view name);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_LISTING_H_
