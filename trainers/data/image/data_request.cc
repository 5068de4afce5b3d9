#include "trainers/data/image/data_request.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "distributed/base/fields.h"

namespace lockstep {

namespace fs = std::filesystem;

bool IsFolder(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

bool IsPattern(const fs::path& path) {
  std::error_code error;
  return (absl::StrContains(path.native(), '{') || absl::StrContains(path.native(), "::")) &&
         !fs::exists(path, error);
}

fs::path DataRequest::Root() const {
  if (IsFolder(path)) return path;
  const std::string& text = path.native();
  const fs::path fixed =
      IsPattern(path) ? text.substr(0, std::min(text.find('{'), text.find("::"))) : text;
  return fixed.has_parent_path() ? fixed.parent_path() : ".";
}

std::string DataRequest::Key() const {
  const auto absolute = [](const fs::path& each) {
    return each.empty() ? "" : fs::absolute(each).string();
  };
  return JoinFields({absolute(path), absolute(val_path), absolute(test_path), list.group_column,
                     absolute(list.image_root), list.path_column, list.label_column, list.encoding,
                     list.scheme.separator, NamesOf(list.scheme.kind).stored,
                     absl::StrCat(with_val, with_test, needs_labels, list.labels_optional,
                                  list.partly_labelled, list.header ? 1 + *list.header : 0)});
}

}  // namespace lockstep
