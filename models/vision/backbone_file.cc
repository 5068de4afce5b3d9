#include "models/vision/backbone_file.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/io/format_version.h"
#include "models/io/json.h"
#include "models/vision/families.h"
#include "models/vision/vit.h"
#include "models/weights/output_scale.h"
#include "models/weights/state_dict.h"
#include "models/weights/unwrap.h"

namespace lockstep {
namespace {

std::string Quoted(const std::vector<std::string>& prefixes) {
  return absl::StrCat("under '", absl::StrJoin(prefixes, "' and under '"), "'");
}

// Sets the file's family, model, prefix and others.
void Search(const Value& content, std::string_view wanted, BackboneFile& file) {
  std::string prefix =
      Unwrapped({{std::string(absl::StripSuffix(wanted, ".")), Value()}})[0].first.AsString();
  if (!prefix.empty()) prefix += ".";
  std::string refusal;
  for (Value::Dict& state : StatesIn(content)) {
    for (const BackboneFamily* family : BackboneFamilies()) {
      family->rename(state);
      std::vector<std::string> found = PrefixesOf(state, family->landmark);
      if (found.empty()) continue;
      const std::vector<std::string> chosen =
          wanted.empty() ? PreferredNetworks(found) : std::vector{prefix};
      if (refusal.empty())
        refusal = absl::StrCat("it holds a ", family->name, " ", Quoted(found),
                               "; name the one you want with --model_prefix");
      if (chosen.size() > 1) throw InputError(refusal);
      if (std::erase(found, chosen[0]) == 0) continue;
      file.family = family;
      file.model = std::move(state);
      file.prefix = chosen[0];
      file.others = std::move(found);
      return;
    }
  }
  if (!refusal.empty()) throw InputError(refusal);
  std::vector<std::string_view> names;
  for (const BackboneFamily* family : BackboneFamilies()) names.push_back(family->name);
  throw InputError("it holds no ", absl::StrJoin(names, " or "),
                   " with the tensor names of torchvision, timm or transformers");
}

Value::Dict TaskEntriesIn(const Value& holder) {
  Value::Dict entries;
  for (const char* key : {"problem_type", kTaskKey}) {
    if (const Value entry = holder.Or(key, {}); !entry.IsNone()) entries.emplace_back(key, entry);
  }
  return entries;
}

void ReadRunState(const Value& state, BackboneFile& file) {
  const Value task = state.Or("task", {});
  file.task = TaskEntriesIn(task);
  if (const Value* stored = task.Find("architecture"))
    file.described = RestoreArchitecture(*stored);
  if (const Value* size = task.Find("image_size"))
    file.trained_size = static_cast<int>(std::clamp<int64_t>(size->AsInt(), 1, 8192));
  file.classes = StoredClassNames(task);
  file.training_flags = ParseJson(state.Or("options", "").AsString()).value_or(Value());
}

// A pre-trainer's projection may have the classifier's name.
void FindClassifier(const Value& content, BackboneFile& file) {
  const bool supervised = content.Find(kRunStateKey) != nullptr
                              ? !file.classes.empty()
                              : !file.prefix.ends_with("encoder_q.") &&
                                    !file.prefix.ends_with("encoder_k.") &&
                                    !file.prefix.ends_with("base_encoder.");
  const Value* const state = content.Find(kRunStateKey);
  const OutputScale scale =
      state != nullptr ? OutputScale::In(state->Or("task", {})) : OutputScale();
  const Value head = WithoutPrefix(file.model, file.prefix + file.family->head + ".");
  if (supervised && head.AsDict().size() == 2 && head.Find("weight") != nullptr &&
      head.Find("bias") != nullptr)
    file.classifier = scale.FoldedInto(head.AsDict());
  if (std::ssize(file.classes) > file.outputs()) file.classes.clear();
}

}  // namespace

void StoreClassNames(const std::vector<std::string>& names, Value& task) {
  Value::List stored;
  for (const std::string& name : names) stored.emplace_back(absl::CEscape(name));
  task.Set("classes", stored);
}

std::vector<std::string> StoredClassNames(const Value& task) {
  std::vector<std::string> names;
  const Value stored = task.Or("classes", Value::List());
  for (const Value& name : stored.AsList()) {
    if (!absl::CUnescape(name.AsString(), &names.emplace_back())) throw InputError("it is damaged");
  }
  return names;
}

BackboneFile::BackboneFile(WeightsFile weights, std::string_view wanted_prefix, ModelSource source)
    : file(std::move(weights)),
      name(source.name.empty() ? file.path().string() : source.name),
      classes(std::move(source.classes)),
      described(std::move(source.architecture)),
      training_flags(std::move(source.training_flags)),
      task(TaskEntriesIn(source.config)) {
  file.Use([&](const Value& content) {
    RefuseNewerCheckpoint(content);
    Search(content, wanted_prefix, *this);
    if (const Value* state = content.Find(kRunStateKey)) ReadRunState(*state, *this);
    if (described && described->family != family)
      throw InputError("it is described as a ", described->family->name, ", and holds a ",
                       family->name);
    FindClassifier(content, *this);
    backbone = WithoutPrefix(model, prefix);
    std::erase_if(backbone, [&](const auto& entry) {
      return std::ranges::none_of(family->parts, [&](std::string_view part) {
        return entry.first.AsString().starts_with(part);
      });
    });
  });
}

Architecture BackboneFile::DetectArchitecture(const Architecture* named) const {
  return WhileUsing(name, [&, tensors = Value(backbone)] {
    // Loading a bare ResNet into another names the first tensor that differs.
    const bool must_match = described || family->has_hidden_settings;
    if (named != nullptr &&
        (named->family != family || (must_match && !family->matches(*named, tensors)))) {
      throw InputError("its ", family->name, " is no ", named->name,
                       "; drop --arch or --backbone, as the weights bring their architecture");
    }
    Architecture architecture = described ? *described : family->detect(tensors, named);
    if (!described &&
        (prefix.ends_with("base_encoder.") || prefix.ends_with("momentum_encoder.")) &&
        (named == nullptr || !NamesPatchSize(named->name))) {
      architecture = ChangeVit(architecture, [](VitConfig& config) {
        config.heads = 12;
      });  // MoCo v3's ViT-S has as many as its ViT-B.
    }
    if (trained_size) architecture.input = architecture.input.AtSize(*trained_size);
    return architecture;
  });
}

void BackboneFile::Announce(const Architecture& architecture) const {
  if (!others.empty()) {
    LogProgress(absl::StrCat("=> taking the ", family->name, " ", Quoted({prefix}), " in ", name,
                             "; --model_prefix can choose what it has ", Quoted(others)));
  }
  if (file.content().Find(kRunStateKey) != nullptr) return;
  if (!described)
    LogProgress(absl::StrCat(
        "=> ", name, " is read as ", architecture.name,
        "; its tensors cannot show the rest, so these are assumed: ", family->assumed));
  if (!architecture.caveat.empty()) LogJobWarning(absl::StrCat(name, ": ", architecture.caveat));
}

void BackboneFile::LoadInto(const Backbone& network) const {
  Value::Dict state = backbone;
  const std::string head = network.architecture().family->head;
  if (const auto children = network.named_children(); children.contains(head)) {
    std::ranges::move(StateDict(*children[head], head + "."), std::back_inserter(state));
  }
  file.Use([&](const Value&) { LoadStateDict(network, state); });
}

bool BackboneFile::HasBatchNorm() const {
  return std::ranges::any_of(backbone, [](const auto& entry) {
    return entry.first.AsString().ends_with(".running_mean");
  });
}

int64_t BackboneFile::outputs() const {
  return classifier.empty() ? 0 : Value(classifier).At("bias").AsTensor().count();
}

std::vector<std::string> BackboneFile::OutputNames() const {
  std::vector<std::string> names = classes;
  while (std::ssize(names) < outputs()) names.push_back(std::to_string(names.size()));
  return names;
}

void BackboneFile::RequireNorm(bool batch_norm) const {
  if (HasBatchNorm() == batch_norm || !family->has_batch_norm) return;
  throw InputError(file.path().string(), batch_norm ? " has no" : " has",
                   " batch norm statistics; give the --norm that it was trained with");
}

}  // namespace lockstep
