#include "trainers/data/text/folder_rows.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "distributed/base/activity.h"
#include "distributed/base/input_error.h"
#include "models/io/value.h"
#include "trainers/data/tables/line_reader.h"
#include "trainers/data/tables/plain_name.h"
#include "trainers/data/tables/records.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

// Returns the paths within `folder`, without the hidden ones.
std::vector<fs::path> FilesBelow(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::follow_directory_symlink, error),
       end;
       !error && entry != end; entry.increment(error)) {
    NoteProgress();
    if (const std::string name = entry->path().filename();
        name.starts_with('.') || name == "__MACOSX") {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory(error)) {
      files.push_back(entry->path().lexically_relative(folder));
    }
  }
  if (error) throw InputError("its files cannot be listed: ", error.message());
  std::ranges::sort(files);
  return files;
}

class FolderRows final : public Records {
 public:
  explicit FolderRows(const TextFile& folder) : folder_(folder), files_(FilesBelow(folder.path)) {
    keys_ = {"text", "label", "path"};
    const auto is_loose = [](const fs::path& file) { return !file.has_parent_path(); };
    const auto loose = std::ranges::count_if(files_, is_loose);
    if (loose > 0 && loose < std::ssize(files_)) {
      skipped_.set_note(absl::StrCat("has files beside its class folders that are not read, ",
                                     loose, " in all: the first is ",
                                     std::ranges::find_if(files_, is_loose)->string()));
      std::erase_if(files_, is_loose);
    }
    for (const fs::path& file : files_) {
      const std::string top = PlainName(file.begin()->native());
      if ((top == "train" || top.ends_with("_train")) && file.parent_path().has_parent_path())
        throw InputError("it holds splits, and not classes; name one, such as ",
                         (folder.path / *file.begin()).string());
      const std::string extension = absl::AsciiStrToLower(file.extension().native());
      if (std::ranges::count(std::array{".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx"},
                             extension) > 0)
        throw InputError("it is a folder of tables; name one, such as ",
                         (folder.path / file).string());
      if (std::ranges::count(std::array{".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp"},
                             extension) > 0)
        throw InputError(
            "it is a folder of images, and the model is for text; give a table or a folder of "
            "texts, or an image model");
    }
  }

  bool Next() override {
    if (next_ == files_.size()) return false;
    has_new_keys_ = next_ == 0;
    const fs::path& file = files_[next_++];
    std::string text;
    WhileUsing(file.string(), [&] {
      LineReader lines({folder_.path / file, folder_.encoding});
      for (std::string line; text.size() <= kLongestLine && lines.Next(line);)
        absl::StrAppend(&text, lines.number() > 1 ? "\n" : "", line);
    });

    // IMDB keeps its unlabelled reviews in unsup/.
    const std::string folder = file.has_parent_path() ? file.begin()->string() : "";
    const bool has_label =
        !folder.empty() && folder != "unsup" && folder != "unlabeled" && folder != "unlabelled";
    cells_ = {std::move(text), has_label ? folder : Value(), file.string()};
    place_ = file.string() + ", file ";
    return true;
  }

  const Value& At(size_t column) override { return cells_[column]; }
  const char* place() const override { return place_.c_str(); }
  int64_t line() const override { return static_cast<int64_t>(next_); }

 private:
  TextFile folder_;
  std::vector<fs::path> files_;
  size_t next_ = 0;
  Value::List cells_;
  std::string place_;
};

}  // namespace

std::unique_ptr<Records> OpenTextFolder(const TextFile& folder) {
  return std::make_unique<FolderRows>(folder);
}

}  // namespace lockstep
