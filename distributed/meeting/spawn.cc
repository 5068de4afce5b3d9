#include "distributed/meeting/spawn.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <map>
#include <sstream>
#include <thread>

#include "absl/strings/str_cat.h"
#include "distributed/base/signals.h"

namespace lockstep {
namespace {

const pid_t kFirstParent = getppid();  // Read before main, since a launcher can die at any time.

constexpr char kVariable[] = "LOCKSTEP_SPAWNED_RANK";
constexpr auto kPollInterval = std::chrono::milliseconds(10);
// After a failure, the watchdog ends the other ranks, which may first finish a checkpoint. Those
// that it cannot reach are killed after this.
constexpr auto kGrace = std::chrono::milliseconds(2500);

// A report fits in one atomic write to a pipe, so reports arrive whole and in order.
struct Report {
  int exit_code;
  std::array<char, PIPE_BUF - sizeof(int)> message;
};

std::vector<char*> NullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

bool HasOneThread() {
  std::error_code error;
  return std::distance(std::filesystem::directory_iterator("/proc/self/task", error), {}) == 1;
}

// Only the rank that serves the store may keep the launcher's `listener` open.
pid_t Start(const SpawnOptions& options, const SpawnedRank& rank, Listener& listener) {
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  const std::string place =
      absl::StrCat(rank.rank, " ", rank.store_port, " ", rank.listener_fd, " ", rank.report_fd);
  std::vector<std::string> arguments = options.arguments;
  std::vector<std::string> variables = {absl::StrCat(kVariable, "=", place)};
  for (char** entry = environ; *entry != nullptr; ++entry) variables.emplace_back(*entry);
  const std::vector<char*> argv = NullTerminated(arguments);
  const std::vector<char*> envp = NullTerminated(variables);
  const bool only_fork = options.in_fork && HasOneThread();

  std::fflush(nullptr);
  const pid_t launcher = getpid();
  const pid_t pid = fork();
  if (pid < 0) throw std::runtime_error("cannot start a rank: " + LastSystemError());
  if (pid > 0) return pid;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != launcher) _exit(1);
  if (only_fork) {
    if (rank.listener_fd < 0) listener.socket = FileDescriptor();
    setenv(kVariable, place.c_str(), /*overwrite=*/1);
    std::exit(options.in_fork());
  }
  for (const int fd : {rank.listener_fd, rank.report_fd}) {
    if (fd >= 0) fcntl(fd, F_SETFD, 0);
  }
  execve(program.c_str(), argv.data(), envp.data());
  _exit(127);
}

// The running ranks. Those that remain are killed on destruction.
class Ranks {
 public:
  struct Exit {
    int rank;
    int status;
  };

  ~Ranks() {
    Signal(SIGKILL);
    for (const auto& [pid, rank] : running_) waitpid(pid, nullptr, 0);
  }

  void Add(pid_t pid, int rank) { running_[pid] = rank; }
  bool empty() const { return running_.empty(); }

  void Signal(int signal) const {
    for (const auto& [pid, rank] : running_) kill(pid, signal);
  }

  // Appends the ranks that have ended since the last call.
  void Reap(std::vector<Exit>& exits) {
    std::erase_if(running_, [&](const auto& entry) {
      int status = 0;
      if (waitpid(entry.first, &status, WNOHANG) != entry.first) return false;
      exits.push_back({entry.second, status});
      return true;
    });
  }

 private:
  std::map<pid_t, int> running_;
};

// Ranks that agreed to stop on a signal have not failed.
bool Failed(const Ranks::Exit& exit) {
  return !WIFEXITED(exit.status) ||
         (WEXITSTATUS(exit.status) != 0 && WEXITSTATUS(exit.status) <= kSignalExitBase);
}

// Returns the root cause of the job's end, and not the errors that followed from it.
Failure Blame(const std::vector<Ranks::Exit>& exits, const FileDescriptor& reports) {
  for (const auto& [rank, status] : exits) {
    if (!WIFSIGNALED(status) || WTERMSIG(status) == SIGALRM) continue;
    const int signal = WTERMSIG(status);
    // The rank was stopped during start-up, before it had anything to save.
    if (signal == PendingStopSignal()) return {kSignalExitBase + signal, ""};
    return {1,
            absl::StrCat("rank ", rank, " was killed by signal ", signal, " (", strsignal(signal),
                         ")", signal == SIGKILL ? "; the machine may be out of memory" : "")};
  }
  if (Report report{}; read(reports.get(), &report, sizeof(report)) == sizeof(report)) {
    return {report.exit_code, report.message.data()};
  }
  const auto [rank, status] = *std::ranges::find_if(exits, Failed);
  return {1, absl::StrCat("rank ", rank, " exited with code ", WEXITSTATUS(status))};
}

}  // namespace

int SpawnRanks(const SpawnOptions& options, Listener listener) {
  std::array<int, 2> pipe_ends{};
  if (pipe2(pipe_ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) {
    throw std::runtime_error("cannot start ranks: " + LastSystemError());
  }
  const FileDescriptor reports(pipe_ends[0]);
  const FileDescriptor report_writer(pipe_ends[1]);

  std::signal(SIGCHLD, SIG_DFL);  // If the caller ignores it, exit statuses are thrown away.
  Ranks ranks;
  for (int i = 0; i < options.count; ++i) {
    const SpawnedRank rank{.rank = options.first_rank + i,
                           .store_port = listener.port,
                           .listener_fd = i == 0 ? listener.socket.get() : -1,
                           .report_fd = report_writer.get()};
    ranks.Add(Start(options, rank, listener), rank.rank);
  }
  listener.socket = FileDescriptor();
  CatchStopSignals(/*is_spawned_rank=*/false);

  std::vector<Ranks::Exit> exits;
  bool forwarded = false;
  while (!ranks.empty()) {
    std::this_thread::sleep_for(kPollInterval);
    if (PendingStopSignal() != 0 && !std::exchange(forwarded, true)) {
      ranks.Signal(PendingStopSignal());
    }
    ranks.Reap(exits);
    if (std::ranges::none_of(exits, Failed)) continue;
    for (auto left = kGrace; left.count() > 0 && !ranks.empty(); left -= kPollInterval) {
      std::this_thread::sleep_for(kPollInterval);
      ranks.Reap(exits);
    }
    const Failure failure = Blame(exits, reports);
    if (!failure.message.empty()) LogFailure(failure);
    return failure.exit_code;
  }
  return WEXITSTATUS(exits.front().status);
}

// PR_SET_PDEATHSIG would also fire when a launcher merely retires the thread that it forked from.
void ExitWithParent() {
  std::thread([] {
    while (getppid() == kFirstParent) std::this_thread::sleep_for(10 * kPollInterval);
    std::_Exit(1);
  }).detach();
}

std::optional<SpawnedRank> SpawnedRank::FromEnvironment() {
  const char* value = std::getenv(kVariable);
  if (value == nullptr) return std::nullopt;
  SpawnedRank spawned;
  std::istringstream(value) >> spawned.rank >> spawned.store_port >> spawned.listener_fd >>
      spawned.report_fd;
  return spawned;
}

void SpawnedRank::ReportFailure(const Failure& failure) const {
  Report report{.exit_code = failure.exit_code, .message = {}};
  failure.message.copy(report.message.data(), report.message.size() - 1);
  // The pipe is full only if other reports are ahead of this one.
  [[maybe_unused]] const ssize_t written = write(report_fd, &report, sizeof(report));
}

}  // namespace lockstep
