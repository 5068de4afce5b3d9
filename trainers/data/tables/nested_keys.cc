#include "trainers/data/tables/nested_keys.h"

#include <algorithm>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace lockstep {
namespace {

void Gather(const Value& value, std::span<const std::string> steps, Value::List& found) {
  if (steps.empty()) {
    found.push_back(value);
  } else if (const auto* items = value.If<Value::List>()) {
    for (const Value& item : *items) Gather(item, steps, found);
  } else if (const Value* inner = value.Find(steps[0])) {
    Gather(*inner, steps.subspan(1), found);
  }
}

// Returns a lone value as it is, and several as one list.
Value Joined(const Value::List& found) {
  if (found.size() == 1) return found[0];
  Value::List all;
  for (const Value& value : found) {
    const Value::List items =
        value.If<Value::List>() != nullptr ? value.AsList() : Value::List(1, value);
    all.insert(all.end(), items.begin(), items.end());
  }
  return all;
}

void AddPaths(const Value& value, const std::string& path, std::vector<std::string>& paths) {
  if (const auto* items = value.If<Value::List>(); items != nullptr && !items->empty()) {
    AddPaths(items->front(), path, paths);
  } else if (const auto* fields = value.If<Value::Dict>()) {
    for (const auto& [key, inner] : *fields) AddPaths(inner, path + "." + key.AsString(), paths);
  } else {
    paths.push_back(path);
  }
}

}  // namespace

NestedKeys::NestedKeys(Records& rows, std::vector<std::string> paths)
    : rows_(rows), paths_(std::move(paths)) {
  std::erase_if(paths_, [](const std::string& path) { return !absl::StrContains(path, '.'); });
  std::ranges::sort(paths_);
  paths_.erase(std::ranges::unique(paths_).begin(), paths_.end());
}

bool NestedKeys::Next() {
  if (!rows_.Next()) return false;
  const std::vector<std::string>& own = rows_.keys();
  std::vector<std::string> added;
  values_.clear();
  for (const std::string& path : paths_) {
    const auto root = std::ranges::find(own, std::string_view(path).substr(0, path.find('.')));
    if (root == own.end() || std::ranges::count(own, path) > 0) continue;
    const std::vector<std::string> steps = absl::StrSplit(path, '.');
    Value::List found;
    Gather(rows_.At(root - own.begin()), std::span(steps).subspan(1), found);
    if (found.empty()) continue;
    added.push_back(path);
    values_.push_back(Joined(found));
  }

  has_new_keys_ = rows_.has_new_keys() || keys_.empty() ||
                  keys_.size() != own.size() + added.size() ||
                  !std::ranges::equal(std::span(keys_).last(added.size()), added);
  if (has_new_keys_) {
    keys_ = own;
    keys_.insert(keys_.end(), added.begin(), added.end());
  }
  return true;
}

const Value& NestedKeys::At(size_t column) {
  const size_t own = rows_.keys().size();
  return column < own ? rows_.At(column) : values_[column - own];
}

std::vector<std::string> NestedKeys::ClassNames(size_t column) const {
  return column < rows_.keys().size() ? rows_.ClassNames(column) : std::vector<std::string>();
}

std::vector<std::string> KeyPaths(Records& rows) {
  std::vector<std::string> paths;
  for (size_t i = 0; i < rows.keys().size(); ++i) AddPaths(rows.At(i), rows.keys()[i], paths);
  return paths;
}

}  // namespace lockstep
