#include "models/vision/backbone_file.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/io/format_version.h"
#include "models/io/json.h"
#include "models/vision/families.h"
#include "models/vision/image_size.h"
#include "models/vision/stated_architecture.h"
#include "models/vision/vit.h"
#include "models/weights/output_scale.h"
#include "models/weights/state_dict.h"
#include "models/weights/unwrap.h"

namespace lockstep {
namespace {

std::string Quoted(const std::vector<std::string>& prefixes) {
  return absl::StrCat("under '", absl::StrJoin(prefixes, "' and under '"), "'");
}

Value::Dict BackboneUnder(const Value::Dict& state, const std::string& prefix,
                          const BackboneFamily& family) {
  Value::Dict backbone = WithoutPrefix(state, prefix);
  std::erase_if(backbone, [&](const auto& entry) {
    return std::ranges::none_of(family.parts, [&](std::string_view part) {
      return entry.first.AsString().starts_with(part);
    });
  });
  return backbone;
}

// A module that is registered twice is saved under both names. This keeps one, with its classifier.
void DropAliases(const Value::Dict& state, const BackboneFamily& family,
                 std::vector<std::string>& prefixes) {
  const auto is_same = [](const auto& a, const auto& b) {
    const auto *x = a.second.template If<StoredTensor>(), *y = b.second.template If<StoredTensor>();
    return a.first.AsString() == b.first.AsString() && x != nullptr && y != nullptr &&
           x->bytes() == y->bytes();
  };
  std::ranges::stable_partition(prefixes, [&](const std::string& prefix) {
    return !WithoutPrefix(state, prefix + family.head + ".").empty();
  });
  const Value::Dict first = BackboneUnder(state, prefixes[0], family);
  prefixes.erase(std::remove_if(prefixes.begin() + 1, prefixes.end(),
                                [&](const std::string& prefix) {
                                  return std::ranges::is_permutation(
                                      first, BackboneUnder(state, prefix, family), is_same);
                                }),
                 prefixes.end());
}

// Sets the file's family, model, prefix and others.
void Search(const Value& content, std::string_view wanted, BackboneFile& file) {
  std::string prefix =
      Unwrapped({{std::string(absl::StripSuffix(wanted, ".")), Value()}})[0].first.AsString();
  if (!prefix.empty()) prefix += ".";
  std::string refusal;
  for (Value::Dict& state : StatesIn(content)) {
    for (const BackboneFamily* family : BackboneFamilies()) {
      if (family->rename != nullptr) family->rename(state);
      std::vector<std::string> found = PrefixesOf(state, family->landmark);
      for (const std::string& other :
           family->lacks.empty() ? std::vector<std::string>() : PrefixesOf(state, family->lacks))
        std::erase(found, other);
      if (found.empty()) continue;
      std::vector<std::string> chosen =
          wanted.empty() ? PreferredNetworks(found) : std::vector{prefix};
      if (chosen.size() > 1) DropAliases(state, *family, chosen);
      if (refusal.empty())
        refusal = absl::StrCat("it holds the ", family->name, " ", Quoted(found),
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
  throw InputError("it holds no ", FamilyNames(), " with tensor names that Lockstep knows");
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
  if (const Value* size = task.Find("image_size")) file.trained_size = Size::Of(*size);
  file.classes = StoredClassNames(task);
  file.training_flags = ParseJson(state.Or("options", "").AsString()).value_or(Value());
}

// Returns the weight and bias of the one linear layer under `prefix`, or else nothing. It may be in
// a Sequential, after dropout.
Value::Dict LinearUnder(const Value::Dict& state, const std::string& prefix) {
  const Value::Dict head = WithoutPrefix(state, prefix);
  const std::vector<std::string> layers = PrefixesOf(head, "weight");
  if (head.size() != 2 || layers.size() != 1 || PrefixesOf(head, "bias") != layers) return {};
  return WithoutPrefix(head, layers[0]);
}

// Returns the layer that takes two inputs side by side, and gives the mean of two layers' outputs.
Value::Dict Averaged(const Value& first, const Value& second) {
  const auto both = [&](const char* name) {
    const std::vector<at::Tensor> tensors = {Restore(first.At(name).AsTensor()),
                                             Restore(second.At(name).AsTensor())};
    if (tensors[0].sizes() != tensors[1].sizes() || tensors[0].dim() == 0)
      throw InputError("its two classifiers differ in shape");
    return tensors;
  };
  return {{"weight", Store(at::cat(both("weight"), -1) / 2)},
          {"bias", Store(at::stack(both("bias")).mean(0))}};
}

std::vector<std::string> UnusedModules(const BackboneFile& file) {
  const Value backbone = file.backbone;
  std::set<std::string> modules;
  for (const auto& [key, value] : file.model) {
    const std::string& name = key.AsString();
    const auto is_under = [&](const std::string& prefix) {
      return !prefix.empty() && name.starts_with(prefix);
    };
    const size_t start = name.starts_with(file.prefix) ? file.prefix.size() : 0;
    // A mask token serves only in pre-training.
    if (value.If<StoredTensor>() == nullptr || name.ends_with("mask_token") ||
        std::ranges::any_of(file.others, is_under) ||
        (start == file.prefix.size() && backbone.Find(name.substr(start)) != nullptr) ||
        (!file.classifier.empty() && is_under(file.prefix + file.family->head)))
      continue;
    modules.insert(name.substr(0, name.find('.', start)));
  }
  return {modules.begin(), modules.end()};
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
  const std::string head = file.prefix + file.family->head;
  if (supervised) file.classifier = LinearUnder(file.model, head + ".");
  const Value::Dict second = LinearUnder(file.model, head + "_dist.");
  file.has_two_classifiers = !file.classifier.empty() && !second.empty();
  if (file.has_two_classifiers) file.classifier = Averaged(file.classifier, second);
  if (!file.classifier.empty()) file.classifier = scale.FoldedInto(file.classifier);
  if (std::ssize(file.classes) > file.outputs()) file.classes.clear();
}

// oneDNN's ReLU turns a NaN into 0, so the outputs would not show such damage.
void RequireSoundValues(const Backbone& network) {
  const at::NoGradGuard no_grad;
  for (const auto& tensors : {network.named_parameters(), network.named_buffers()}) {
    for (const auto& item : tensors) {
      const bool is_variance = item.key().ends_with("running_var");
      if (!std::isfinite((is_variance ? item.value().sqrt() : item.value()).sum().item<double>()))
        throw InputError("its tensor ", item.key(),
                         " gives values that are not finite, so it is damaged");
    }
  }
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
    if (const Value own = file.Description(); !described && !own.IsNone()) {
      kImageModelFormat.RefuseNewer(own);
      described = RestoreArchitecture(own.At("architecture"));
      training_flags = own.Or("lockstep_flags", {});
    }
    if (described && described->family != family)
      throw InputError("its description is of the family ", described->family->name,
                       ", and its tensors of ", family->name);
    FindClassifier(content, *this);
    backbone = BackboneUnder(model, prefix, *family);
    unused = UnusedModules(*this);
    stated = StatedArchitecture(content);
    if (const std::vector<std::string> keys = StateKeysIn(content);
        keys.size() > 1 && wanted_prefix.empty())
      state_keys = keys;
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
    if (named == nullptr && !described) stated.RequireSupported();
    const bool fits_stated = stated.known != nullptr && stated.known->family == family &&
                             family->matches(*stated.known, tensors);
    const Architecture* const hint = named == nullptr && fits_stated ? stated.known : named;
    Architecture architecture =
        described ? WithGridOf(tensors, *described) : family->detect(tensors, hint);
    if (stated.is_from_timm && !described) stated.ApplyTimmDefaults(architecture.input);

    const bool is_moco_v3 = !described && family == &VitFamily() &&
                            (hint == nullptr || !NamesPatchSize(hint->name)) &&
                            (prefix.ends_with("base_encoder.") ||
                             prefix.ends_with("momentum_encoder.") || IsMocoV3Small(tensors));
    architecture = ChangeVit(architecture, [&](VitConfig& config) {
      config.heads = heads.value_or(is_moco_v3 ? 12 : config.heads);
      if (has_two_classifiers && !classifier.empty()) config.pooling = VitPooling::kBothTokens;
    });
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
  if (!state_keys.empty()) {
    LogProgress(absl::StrCat("=> taking the weights ", Quoted({state_keys[0]}), " in ", name,
                             "; --model_prefix can choose those ",
                             Quoted({state_keys.begin() + 1, state_keys.end()})));
  }
  if (!unused.empty()) {
    constexpr size_t kMostNamed = 8;
    LogProgress(absl::StrCat(
        "=> ", name, " has tensors that are not used: ",
        absl::StrJoin(std::span(unused).first(std::min(kMostNamed, unused.size())), ", "),
        unused.size() > kMostNamed ? " and more" : ""));
  }
  if (!described) {
    LogProgress(absl::StrCat(
        "=> ", name, " is read as ", architecture.name,
        "; its tensors cannot show the rest, so these are assumed: ", family->assumed, ", and ",
        stated.is_from_timm ? "timm's default preprocessing for " + stated.name
        : architecture.input.normalization.mean == kHalfAndHalf.mean
            ? "a mean and deviation of 0.5"
            : "ImageNet's mean and deviation"));
  }
  if (!architecture.caveat.empty()) LogJobWarning(absl::StrCat(name, ": ", architecture.caveat));
}

void BackboneFile::LoadInto(const Backbone& network) const {
  Value::Dict state = backbone;
  if (network.head() != nullptr)
    std::ranges::move(StateDict(*network.head(), network.architecture().family->head + "."),
                      std::back_inserter(state));
  file.Use([&](const Value&) {
    LoadStateDict(network, state);
    RequireSoundValues(network);
  });
}

bool BackboneFile::HasBatchNorm() const {
  return std::ranges::any_of(backbone, [](const auto& entry) {
    return entry.first.AsString().ends_with(".running_mean");
  });
}

int64_t BackboneFile::outputs() const {
  return classifier.empty() ? 0 : Value(classifier).At("bias").AsTensor().count();
}

std::string BackboneFile::WhyNoClassifier() const {
  if (unused.empty() || file.content().Find(kRunStateKey) != nullptr) return "no classifier";
  return absl::StrCat("no classifier that is read, as only a single linear layer at ", prefix,
                      family->head, " is, and it has other tensors under ", unused[0]);
}

Value::Dict BackboneFile::ReadingFlags() const {
  Value::Dict flags = {{"exif_rotate", training_flags.Or("exif_rotate", true)}};
  for (const char* key : {"pixel_range", "bands"}) {
    if (const Value value = training_flags.Or(key, Value::List()); ToJson(value) != "[]")
      flags.emplace_back(key, value);
  }
  return flags;
}

std::string BackboneFile::DescribeBare(const Architecture& architecture) const {
  return ToJson(Value::Dict{{kImageModelFormat.key, kImageModelFormat.version},
                            {"architecture", StoreArchitecture(architecture)},
                            {"lockstep_flags", ReadingFlags()}});
}

std::vector<std::string> BackboneFile::OutputNames() const {
  std::vector<std::string> names = classes;
  while (std::ssize(names) < outputs()) names.push_back(std::to_string(names.size()));
  return names;
}

double BackboneFile::KernelRms() const {
  std::vector<double> sizes;
  for (const auto& [key, value] : backbone) {
    if (const auto* tensor = value.If<StoredTensor>();
        tensor != nullptr && tensor->sizes().size() == 4)
      sizes.push_back(Restore(*tensor).to(at::kFloat).square().mean().sqrt().item<double>());
  }
  return sizes.empty() ? 0 : at::tensor(sizes).median().item<double>();
}

void BackboneFile::RequireNorm(bool batch_norm) const {
  if (HasBatchNorm() == batch_norm || !family->has_batch_norm) return;
  throw InputError(file.path().string(), batch_norm ? " has no" : " has",
                   " batch norm statistics; give the --norm that it was trained with");
}

}  // namespace lockstep
