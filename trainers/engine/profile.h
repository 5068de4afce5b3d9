#ifndef LOCKSTEP_TRAINERS_ENGINE_PROFILE_H_
#define LOCKSTEP_TRAINERS_ENGINE_PROFILE_H_

#include <cstdint>
#include <filesystem>

namespace lockstep {

// Writes a Chrome trace of a few updates, after the first few, which are not typical.
class Profile {
 public:
  // With an empty path it does nothing.
  Profile(std::filesystem::path path, bool with_gpu)
      : path_(std::move(path)), with_gpu_(with_gpu) {}

  void BeforeUpdate();
  // Writes the trace if it is still being recorded.
  void Finish();

 private:
  std::filesystem::path path_;
  bool with_gpu_;
  int64_t updates_ = 0;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_PROFILE_H_
