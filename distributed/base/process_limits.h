#ifndef LOCKSTEP_DISTRIBUTED_BASE_PROCESS_LIMITS_H_
#define LOCKSTEP_DISTRIBUTED_BASE_PROCESS_LIMITS_H_

#include <string_view>

namespace lockstep {

// Makes a write that cannot succeed an ordinary error. It ignores SIGXFSZ, and opens /dev/null in
// place of a closed standard stream, whose number the next file or socket would otherwise take.
void PrepareProcess();

// Raises the limit of open files as far as is allowed. Throws an InputError that names `purpose` if
// that is fewer than `count`.
void RequireOpenFiles(int count, std::string_view purpose);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_BASE_PROCESS_LIMITS_H_
