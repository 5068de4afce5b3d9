#ifndef LOCKSTEP_MODELS_WEIGHTS_TORCH_WRITER_H_
#define LOCKSTEP_MODELS_WEIGHTS_TORCH_WRITER_H_

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "models/io/value.h"

namespace lockstep {

// A protocol 2 pickle as torch.save writes it, using only what torch.load(weights_only=True)
// allows. The data of the nth tensor belongs in the archive's member data/n.
struct TorchPickle {
  std::string bytes;
  std::vector<std::string_view> storages;  // These point into the pickled Value.
};
TorchPickle PickleForTorch(const Value& value);

// Returns a complete protocol 3 pickle. Tensors must be row-major, and become NumPy arrays.
std::string PickleWithNumpyArrays(const Value& value);

// Gives `write` the bytes of WriteTorchFile's file, in order. Equal values give equal bytes. A
// `description` becomes the member lockstep.json, which torch.load passes over.
void WriteTorchArchive(const Value& value, const std::function<void(std::string_view)>& write,
                       const std::string& description = "");

// Atomically writes a file that torch.load(path, weights_only=True) opens.
void WriteTorchFile(const Value& value, const std::filesystem::path& path);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_WEIGHTS_TORCH_WRITER_H_
