#include "trainers/text/saved_task.h"

#include <array>

#include "distributed/base/input_error.h"
#include "models/io/format_version.h"
#include "models/text/model_folder.h"

namespace lockstep {
namespace {

constexpr std::array<std::string_view, 3> kKinds = {"nli", "classes", "regression"};

}  // namespace

std::optional<SavedTask> SavedTask::In(const Value& holder) {
  const Value saved = holder.Or(kTextTaskKey, {});
  if (saved.IsNone()) return std::nullopt;
  kTextTaskFormat.RefuseNewer(saved);
  const auto* const kind = std::ranges::find(kKinds, saved.At("kind").AsString());
  if (kind == kKinds.end())
    throw InputError("its task ", saved.At("kind").AsString(), " is unknown");
  SavedTask task{{.kind = static_cast<TargetKind>(kind - kKinds.begin())}};
  for (const Value& name : saved.At("classes").AsList())
    task.scheme.classes.push_back(name.AsString());
  for (const auto& [word, name] : saved.At("label_map").AsDict()) {
    const Label label = LabelNamed(name.AsString()).value_or(Label::kNone);
    if (label == Label::kNone)
      throw InputError("its label_map has the unknown class ", name.AsString());
    task.scheme.words.emplace_back(word.AsString(), label);
  }
  if (!saved.Or("text_column", {}).IsNone()) task.text_column = saved.At("text_column").AsString();
  return task;
}

Value SavedTask::ToValue() const {
  Value::Dict words;
  for (const auto& [word, label] : scheme.words) words.emplace_back(word, NameOf(label));
  return Value::Dict{{kTextTaskFormat.key, kTextTaskFormat.version},
                     {"kind", std::string(kKinds[static_cast<int>(scheme.kind)])},
                     {"classes", Value::List(scheme.classes.begin(), scheme.classes.end())},
                     {"label_map", words},
                     {"text_column", text_column ? Value(*text_column) : Value()}};
}

bool SavedTask::Complete(PairFormat& format, bool kind_is_given) const {
  if (!kind_is_given || (format.scheme.finds_classes() && scheme.kind == TargetKind::kClasses))
    format.scheme = scheme;
  ColumnNames& columns = format.columns;
  if (!text_column || !columns.premise.empty() || !columns.hypothesis.empty()) return false;
  columns.single_text = true;
  // A number would mean another column in another file.
  if (text_column->find_first_not_of("0123456789") != std::string::npos)
    columns.premise = *text_column;
  return true;
}

}  // namespace lockstep
