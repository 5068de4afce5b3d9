// Fetches models from the Hugging Face hub into the cache that its Python client uses.

#ifndef LOCKSTEP_MODELS_IO_HUB_H_
#define LOCKSTEP_MODELS_IO_HUB_H_

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "distributed/base/environment.h"

namespace lockstep {

// The hub names a large file by its SHA-256, and any other by git's SHA-1. Returns false if `name`
// has the length of either hash and does not match the file.
bool MatchesBlobName(const std::filesystem::path& file, std::string_view name);

struct HubOptions {
  // Reads HF_ENDPOINT, HF_HOME, HF_HUB_CACHE, HF_TOKEN, HF_HUB_OFFLINE,
  // HF_HUB_DISABLE_IMPLICIT_TOKEN and their older names.
  static HubOptions FromEnvironment(const Environment& environment);

  std::string endpoint;
  std::filesystem::path cache;
  std::string token;
  bool offline = false;
  std::string advice;  // What to do if the hub cannot be reached and the cache lacks a file.
};

// The files of one model: a local folder, or the main branch of a repository on the hub.
class ModelFiles {
 public:
  // Throws InputError if `name` is neither a folder nor shaped like a repository's name.
  ModelFiles(std::string name, HubOptions options);

  const std::string& name() const { return name_; }

  // Returns nullopt if the model has no such file. Downloads it if need be, with retries and a
  // checksum, and one process at a time. If the hub cannot be reached, the cache is used.
  std::optional<std::filesystem::path> Find(const std::string& name);

  // Returns the files in a folder at the top of the model, or with "" those at the top itself.
  ModelFiles In(std::string subfolder) const;

  // Returns true if Find looks only in the cache, which may hold just some of the model's files.
  bool is_from_cache() const { return !local_ && !unreachable_.empty(); }

  // Throws an InputError that says why `what` may be missing.
  [[noreturn]] void Lacks(std::string_view what) const;

 private:
  struct Remote;
  std::filesystem::path Snapshot() const;
  std::optional<Remote> Describe(const std::string& file);
  void Download(const Remote& remote, const std::string& file, const std::filesystem::path& blob);

  std::string name_;
  std::string subfolder_;
  HubOptions options_;
  bool local_;
  std::filesystem::path repository_;  // This is the model's folder in the cache.
  bool refused_ = false;              // The hub was reached, and denied access.
  std::string unreachable_;           // If set, it says why the hub cannot be used.
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_IO_HUB_H_
