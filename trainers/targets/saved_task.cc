#include "trainers/targets/saved_task.h"

#include "distributed/base/input_error.h"
#include "models/io/format_version.h"

namespace lockstep {
namespace {

// Version 1 kept no input but the column of a single text.
Value Migrated(Value saved) {
  kTaskFormat.RefuseNewer(saved);
  if (saved.Find("inputs") != nullptr) return saved;
  saved.Set("inputs", Value::Dict{{"text_column", saved.Or("text_column", {})}});
  saved.Set("label_separator", "");
  saved.Set("thresholds", Value::List());
  return saved;
}

}  // namespace

std::optional<SavedTask> SavedTask::In(const Value& holder) {
  if (holder.Or(kTaskKey, {}).IsNone()) return std::nullopt;
  const Value saved = Migrated(holder.At(kTaskKey).AsDict());
  LabelScheme scheme{.kind = StoredKind(saved.At("kind").AsString()),
                     .separator = saved.At("label_separator").AsString()};
  for (const Value& name : saved.At("classes").AsList()) scheme.classes.push_back(name.AsString());
  for (const auto& [word, name] : saved.At("label_map").AsDict()) {
    const Label label = LabelNamed(name.AsString()).value_or(Label::kNone);
    if (label == Label::kNone)
      throw InputError("its label_map has the unknown class ", name.AsString());
    scheme.words.emplace_back(word.AsString(), label);
  }
  for (const Value& threshold : saved.At("thresholds").AsList())
    scheme.thresholds.push_back(threshold.AsNumber());
  return SavedTask{std::move(scheme), saved.At("inputs").AsDict()};
}

std::string SavedTask::Column(const char* flag) const {
  const std::string column = inputs.Or(flag, "").AsString();
  return column.find_first_not_of("0123456789,") == std::string::npos ? "" : column;
}

Value::Dict SavedTask::Entries() const {
  Value::Dict words;
  for (const auto& [word, label] : scheme.words) words.emplace_back(word, NameOf(label));
  const Value::Dict record = {
      {kTaskFormat.key, kTaskFormat.version},
      {"kind", NamesOf(scheme.kind).stored},
      {"classes", Value::List(scheme.classes.begin(), scheme.classes.end())},
      {"label_map", words},
      {"label_separator", scheme.separator},
      {"thresholds", Value::List(scheme.thresholds.begin(), scheme.thresholds.end())},
      {"inputs", inputs}};
  return {{"problem_type", NamesOf(scheme.kind).problem_type}, {kTaskKey, record}};
}

}  // namespace lockstep
