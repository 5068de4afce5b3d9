#include "models/vision/backbone_file.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/io/format_version.h"
#include "models/vision/families.h"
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

}  // namespace

BackboneFile::BackboneFile(WeightsFile weights, std::string_view wanted_prefix)
    : file(std::move(weights)) {
  file.Use([&](const Value& content) {
    RefuseNewerCheckpoint(content);
    Search(content, wanted_prefix, *this);
    backbone = WithoutPrefix(model, prefix);
    std::erase_if(backbone, [&](const auto& entry) {
      return std::ranges::none_of(family->parts, [&](std::string_view part) {
        return entry.first.AsString().starts_with(part);
      });
    });
  });
}

const Architecture& BackboneFile::DetectArchitecture() const {
  return *file.Use([this, tensors = Value(backbone)](const Value&) {
    for (const Architecture& architecture : family->architectures) {
      if (family->matches(architecture, tensors)) return &architecture;
    }
    throw InputError("its ", family->name, " is none of the architectures that Lockstep knows");
  });
}

void BackboneFile::Announce(const Architecture& architecture) const {
  const std::string name = file.path().string();
  if (!others.empty()) {
    LogProgress(absl::StrCat("=> taking the ", family->name, " ", Quoted({prefix}), " in ", name,
                             "; --model_prefix can choose what it has ", Quoted(others)));
  }
  if (file.content().Find(kRunStateKey) != nullptr) return;
  LogProgress(
      absl::StrCat("=> ", name, " is read as ", architecture.name,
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

void BackboneFile::RequireNorm(bool batch_norm) const {
  if (HasBatchNorm() == batch_norm) return;
  throw InputError(file.path().string(), batch_norm ? " has no" : " has",
                   " batch norm statistics; give the --norm that it was trained with");
}

}  // namespace lockstep
