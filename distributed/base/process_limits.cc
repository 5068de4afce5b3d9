#include "distributed/base/process_limits.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "distributed/base/input_error.h"

namespace lockstep {

void PrepareProcess() {
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);  // It gets the lowest free number.
  }
}

void RequireOpenFiles(int count, std::string_view purpose) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  if (limit.rlim_max >= static_cast<rlim_t>(count)) return;
  throw InputError(purpose, " needs ", count, " open files, and the limit is ", limit.rlim_max,
                   "; raise it with ulimit -n");
}

}  // namespace lockstep
