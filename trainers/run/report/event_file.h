#ifndef LOCKSTEP_TRAINERS_RUN_REPORT_EVENT_FILE_H_
#define LOCKSTEP_TRAINERS_RUN_REPORT_EVENT_FILE_H_

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

namespace lockstep {

// A new TensorBoard event file. A failure to write is ignored, as the metrics have the same
// numbers.
class EventFile {
 public:
  // Readers drop what the folder's earlier files say of `first_step` and later.
  EventFile(const std::filesystem::path& folder, int64_t first_step);

  void AddScalar(const std::string& tag, int64_t step, double value);
  void Flush() { file_.flush(); }

 private:
  void Write(int64_t step, const std::string& fields);

  std::ofstream file_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RUN_REPORT_EVENT_FILE_H_
