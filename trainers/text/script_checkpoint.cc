#include "trainers/text/script_checkpoint.h"

#include <algorithm>
#include <array>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/io/atomic_file.h"
#include "models/io/format_version.h"
#include "models/io/json.h"
#include "models/text/families/families.h"
#include "models/text/tokenizer/tokenizer.h"
#include "models/text/tokenizer/vocabulary_files.h"
#include "models/weights/output_scale.h"
#include "models/weights/torch_writer.h"
#include "models/weights/unwrap.h"
#include "models/weights/weights_file.h"
#include "trainers/targets/saved_task.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

// Lockstep's addition to the folder, by which its own are told from the scripts'.
constexpr char kSettingsFile[] = "lockstep_tokenization.json";

// They may have parameters that we lack, such as an unused pooler.
DecayGroups GroupedLike(const DecayGroups& ours, const std::vector<std::string>& names) {
  DecayGroups groups;
  for (const std::string& name : names)
    groups[ScriptsSpareFromDecay(name) || std::ranges::count(ours[1], name) > 0 ? 1 : 0].push_back(
        name);
  return groups;
}

std::vector<std::string> ParameterNames(const ModelFolder& model) {
  const TextConfig config = ReadTextConfig(model.config);
  std::vector<std::string> names;
  for (const auto& entry : model.tensors) {
    const std::string& name = entry.first.AsString();
    const bool is_alias = std::ranges::any_of(
        config.aliases, [&](const auto& alias) { return name.starts_with(alias.first + "."); });
    if (!is_alias && !name.ends_with("_ids")) names.push_back(name);
  }
  return names;
}

// The weights are now those of another run, so the config must say what that was for. If `holder`
// has no task, it is plain NLI.
void TakeTask(const Value& holder, ModelFolder& model) {
  const std::optional<SavedTask> task = SavedTask::In(holder);
  const TargetKind kind = task ? task->scheme.kind : TargetKind::kNli;
  model.has_script_classes = kind == TargetKind::kNli;
  model.config.Set(kTaskKey, holder.Or(kTaskKey, {}));
  model.config.Set("problem_type", NamesOf(kind).problem_type);
  model.tensors = OutputScale::In(holder).FoldedInto(model.tensors,
                                                     ReadTextConfig(model.config).classifier + ".");
  if (!task || !task->scheme.has_own_classes()) return;
  Value::Dict names;
  for (const std::string& name : task->scheme.classes)
    names.emplace_back(std::to_string(names.size()), name);
  model.config.Set("id2label", names);
}

}  // namespace

bool ScriptsSpareFromDecay(std::string_view name) {
  return absl::StrContains(name, "bias") || absl::StrContains(name, "LayerNorm.weight");
}

void UseScriptWeights(const fs::path& file, ModelFolder& model) {
  if (fs::is_directory(file))
    throw InputError(file.string(), " is a folder; name the model.pt in it");
  model.config.Set("architectures", Value::List());  // The file's head replaces the model's.
  const WeightsFile weights(file);
  const bool is_bare = weights.Use([&](const Value& content) {
    RefuseNewerCheckpoint(content);
    const std::vector<Value::Dict> states = StatesIn(content);
    model.tensors = states[0];
    for (const Value::Dict& state : states) {
      const std::vector<std::string> found =
          PreferredNetworks(PrefixesOf(state, ReadTextConfig(model.config).classifier + ".bias"));
      if (found.empty()) continue;
      if (found.size() > 1)
        throw InputError("it holds a classifier under each of ", absl::StrJoin(found, " "),
                         "; save one by itself");
      model.tensors = WithoutPrefix(state, found[0]);
      if (found[0].empty()) break;
      LogProgress(absl::StrCat("=> taking the model under '", found[0], "' in ", file.string()));
      return false;
    }
    return states.size() == 1;
  });
  if (const Value* const state = weights.content().Find(kRunStateKey); is_bare || state != nullptr)
    WhileUsing(file.string(),
               [&] { TakeTask(state != nullptr ? state->Or("task", {}) : Value(), model); });
  if (!is_bare) return;
  if (const fs::path ours = file.parent_path() / kSettingsFile; fs::exists(ours)) {
    WhileUsing(ours.string(), [&, json = ReadJsonObject(ours)] {
      kTextModelFormat.RefuseNewer(json);
      model.tokenizer_settings = json.At("settings").AsDict();
      TakeTask(json, model);
    });
  } else {
    const bool electra = model.config.At("model_type").AsString() == "electra";
    if (electra) model.tokenizer_settings.Set("do_lower_case", false);
    model.tokenizer_settings.Set(kOddTokenToFirst, true);
    LogProgress(absl::StrCat("=> tokenizing as the scripts did",
                             electra ? ", which did not lower-case for ELECTRA" : ""));
  }
  model.tokenizer = WithSettings(model.tokenizer, model.tokenizer_settings);
}

std::optional<int64_t> ScriptUpdates(const fs::path& folder) {
  if (!fs::exists(folder / "scheduler.pt")) return std::nullopt;
  return WeightsFile(folder / "scheduler.pt").Use([](const Value& content) {
    const Value* const count = content.Find("last_epoch");
    return count != nullptr ? std::optional(std::max<int64_t>(0, count->AsInt())) : std::nullopt;
  });
}

Value ScriptOptimizer(const fs::path& folder, const ModelFolder& theirs, const DecayGroups& ours) {
  return WeightsFile(folder / "optimizer.pt").Use([&](Value content) {
    const DecayGroups their_groups = GroupedLike(ours, ParameterNames(theirs));
    Value::List groups = content.At("param_groups").AsList();
    if (groups.size() != their_groups.size())
      throw InputError("it has ", groups.size(), " parameter groups, not the scripts' two");
    for (size_t g = 0; g < groups.size(); ++g) {
      const Value::List& numbers = groups[g].At("params").AsList();
      if (numbers.size() != their_groups[g].size())
        throw InputError("its parameters are not those of the model.pt beside it");
      Value::List renumbered;
      for (const std::string& name : ours[g]) {
        const auto found = std::ranges::find(their_groups[g], name);
        if (found == their_groups[g].end()) throw InputError("it has nothing for ", name);
        renumbered.push_back(numbers[found - their_groups[g].begin()]);
      }
      groups[g].Set("params", renumbered);
    }
    content.Set("param_groups", groups);
    return content;
  });
}

std::vector<std::string> ScriptCheckpoint::Write(const fs::path& folder) const {
  fs::create_directories(folder);
  Value::Dict settings = {{kTextModelFormat.key, kTextModelFormat.version},
                          {"settings", tokenizer_settings}};
  settings.insert(settings.end(), task.begin(), task.end());
  WriteAtomically(folder / kSettingsFile, ToJson(settings, 2));
  WriteTorchFile(tensors, folder / "model.pt");
  WriteTorchFile(optimizer, folder / "optimizer.pt");
  // The state of torch's LambdaLR, with the scripts' two parameter groups.
  WriteTorchFile(Value::Dict{{"base_lrs", Value::List(2, peak_lr)},
                             {"last_epoch", step},
                             {"_step_count", step + 1},
                             {"_last_lr", Value::List(2, lr)},
                             {"lr_lambdas", Value::List(2)}},
                 folder / "scheduler.pt");
  return {"model.pt", "optimizer.pt", "scheduler.pt", kSettingsFile};
}

}  // namespace lockstep
