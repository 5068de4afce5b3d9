// Finds a network's tensors in the checkpoints of other programs.
#ifndef LOCKSTEP_MODELS_WEIGHTS_UNWRAP_H_
#define LOCKSTEP_MODELS_WEIGHTS_UNWRAP_H_

#include <string>
#include <string_view>
#include <vector>

#include "models/io/value.h"

namespace lockstep {

// Returns a state dictionary without the names that wrappers add at any depth: DDP's "module.",
// torch.compile's "_orig_mod.", and those of Lightning and FSDP.
Value::Dict Unwrapped(const Value::Dict& state);

// Returns the keys under which a checkpoint has a state dictionary, the likeliest first. That is
// timm's moving average if there is one, as in timm, and other programs' averages come last.
std::vector<std::string> StateKeysIn(const Value& content);

// Returns the ways to read a file's content as one unwrapped state dictionary, the likeliest first:
// what it has under a key such as "state_dict", and then all of it. Nested dictionaries give dotted
// names. Throws InputError if it holds no dictionary.
std::vector<Value::Dict> StatesIn(const Value& content);

// Returns each prefix, empty or ending in a dot, under which `state` has the tensor `name`.
std::vector<std::string> PrefixesOf(const Value::Dict& state, std::string_view name);

// Each pair is a part of a tensor's name, and what replaces it.
using NameParts = std::vector<std::pair<std::string_view, std::string_view>>;

void RenameUnder(Value::Dict& state, const std::string& prefix, const NameParts& names);

// transformers keeps a classifier beside its trunk. If `prefix` ends in `trunk`, this renames what
// is under `classifier` there, so that it is under `prefix` + `head`.
void AdoptClassifier(Value::Dict& state, const std::string& prefix, std::string_view trunk,
                     std::string_view classifier, std::string_view head);

// Returns the prefixes of the networks that a user most likely means, so one if the choice is
// clear. That is the teacher if there is also a student, as in DINO, and otherwise the network that
// was trained by gradient, and not its moving average.
std::vector<std::string> PreferredNetworks(const std::vector<std::string>& prefixes);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_WEIGHTS_UNWRAP_H_
