#ifndef LOCKSTEP_MODELS_IO_OUTPUT_H_
#define LOCKSTEP_MODELS_IO_OUTPUT_H_
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "distributed/base/file_descriptor.h"
#include "models/io/atomic_file.h"
#include "models/io/removed_on_signal.h"

namespace lockstep {

// The files that one job writes for the user, in the first one's folder or below it. They appear
// together, once all are whole. A hidden record beside the first has their checksums, by which a
// later job knows that it may replace them. The record is also the lock that keeps a second job
// out.
class Output {
 public:
  // `files` are all that this kind of output may have. It replaces only its own, unchanged files,
  // unless `overwrite`, and never one of `inputs`. Creates the folder, and throws InputError.
  Output(std::vector<std::filesystem::path> files, bool overwrite,
         const std::vector<std::filesystem::path>& inputs = {});
  ~Output();

  // Throws as the constructor would, but takes no lock and writes nothing.
  static void Check(const std::vector<std::filesystem::path>& files, bool overwrite,
                    const std::vector<std::filesystem::path>& inputs = {});

  // Starts one of the files, under a temporary name that no other job uses.
  AtomicFile& Open(const std::filesystem::path& file);
  void Write(const std::filesystem::path& file, std::string_view bytes) { Open(file).Write(bytes); }

  // Gives the opened files their names, and removes an earlier output's other files. The last file
  // is absent meanwhile, so it never describes those of another job. If someone has changed a file
  // since the start, both versions are kept, and an InputError says where.
  void Commit();

 private:
  struct Pending {
    Pending(const std::filesystem::path& file, const std::filesystem::path& partial)
        : temporary(partial), writer(file, partial) {}

    RemovedOnSignal temporary;
    AtomicFile writer;
  };

  std::vector<std::filesystem::path> files_;
  std::filesystem::path record_;
  FileDescriptor lock_;
  std::optional<RemovedOnSignal> empty_record_;
  std::vector<std::string> stamps_;  // They tell whether each file changes while the job runs.
  std::map<std::filesystem::path, Pending> pending_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_IO_OUTPUT_H_
