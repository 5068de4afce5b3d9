#ifndef LOCKSTEP_MODELS_WEIGHTS_WEIGHTS_FILE_H_
#define LOCKSTEP_MODELS_WEIGHTS_WEIGHTS_FILE_H_

#include <filesystem>
#include <vector>

#include "distributed/base/input_error.h"
#include "models/io/value.h"

namespace lockstep {

// Returns true if the bytes start like either form of torch.save file: the zip archive, or the
// sequence of pickles that was the default before PyTorch 1.6.
bool IsTorchFile(std::string_view bytes);

// Runs nothing from the file, and checks every size against it. Tensors are views of `file`,
// whatever device they were saved on. Throws InputError.
Value ParseTorchFile(const SharedBytes& file);

// Reads a torch.save or safetensors file, whose format is detected from its bytes and not from its
// name. Tensors stay in the mapped file until they are used.
class WeightsFile {
 public:
  // Throws an InputError that names the file and the cause.
  explicit WeightsFile(std::filesystem::path path);

  // Joins the dictionaries of a model's shards. It has the first one's path and bytes.
  static WeightsFile Joined(const std::vector<std::filesystem::path>& shards);
  // Parses `bytes`, which are a copy of the file at `path`.
  WeightsFile(std::filesystem::path path, SharedBytes bytes);

  std::string_view bytes() const { return bytes_.view; }
  const std::filesystem::path& path() const { return path_; }
  const Value& content() const { return content_; }
  void set_content(Value content) { content_ = std::move(content); }

  // Returns the JSON by which a bare export describes itself, or else None.
  Value Description() const;

  // Returns use(content()), and adds the file's name to an InputError from it.
  template <typename Function>
  auto Use(const Function& use) const {
    return WhileUsing(path_.string(), [&] { return use(content_); });
  }

 private:
  std::filesystem::path path_;
  SharedBytes bytes_;
  Value content_;
};

Value ParseWeights(const SharedBytes& bytes);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_WEIGHTS_WEIGHTS_FILE_H_
