#include "distributed/gpus/advice.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace lockstep {
namespace {

std::atomic<const UncaughtHandler*> innermost = nullptr;

}  // namespace

std::string WithAdvice(std::string_view message, const Advice& advice) {
  const auto mentions = [&](std::initializer_list<std::string_view> signs) {
    return std::ranges::any_of(
        signs, [&](std::string_view sign) { return absl::StrContainsIgnoreCase(message, sign); });
  };
  if (mentions({"out of memory", "can't allocate memory", "ALLOC_FAILED", "std::bad_alloc"})) {
    return absl::StrCat("out of memory", advice.out_of_memory.empty() ? "" : "; ",
                        advice.out_of_memory, "\n", message);
  }
  std::string text(message);
  if (mentions({"Too many open files"})) absl::StrAppend(&text, "; raise the limit with ulimit -n");
  if (mentions({"Resource temporarily unavailable"})) {
    absl::StrAppend(&text,
                    "\nA thread or process could not be started. Use fewer, or raise the limits on "
                    "processes (ulimit -u, or the container's) and on memory (ulimit -v)");
  }
  if (!advice.nccl_error.empty() && mentions({"NCCL error"})) {
    absl::StrAppend(&text, "\n", advice.nccl_error);
  }
  // A faulty kernel is reported by whichever call comes next, which may be another library's.
  if (!advice.cuda_error.empty() &&
      mentions({"CUDA error", "CUDA driver error", "CUDNN_STATUS", "cuDNN error"})) {
    absl::StrAppend(&text, "\n", advice.cuda_error);
  }
  return text;
}

std::string NcclAdvice(std::string_view launcher, int visible_gpus, int ranks_on_node) {
  if (launcher != "srun" || visible_gpus != 1 || ranks_on_node == 1) return "";
  return "Each task sees only one GPU, which can keep NCCL from reaching the others. Give srun "
         "--gpus-per-node in place of --gpus-per-task, or add --gpu-bind=none";
}

std::string PinningWarning(const Cores& cores, int wanted) {
  const int possible = std::min(wanted, cores.on_machine / cores.ranks_on_machine);
  if (cores.usable >= possible * cores.sharers) return "";
  return absl::StrCat(
      cores.sharers == 1 ? "this rank is" : absl::StrCat(cores.sharers, " ranks are"),
      " confined to ", cores.usable, " of the machine's ", cores.on_machine,
      " cores, which may leave the GPUs waiting. Allow at least ", possible,
      " for each rank: give mpirun --bind-to none, or srun --cpus-per-task");
}

UncaughtHandler::UncaughtHandler(std::function<void()> handle, unsigned seconds)
    : handle_(std::move(handle)),
      seconds_(seconds),
      outer_(innermost.exchange(this)),
      previous_(std::set_terminate(OnTerminate)) {}

UncaughtHandler::~UncaughtHandler() {
  std::set_terminate(previous_);
  innermost = outer_;
}

void UncaughtHandler::OnTerminate() {
  const UncaughtHandler* handler = innermost;
  try {
    if (const std::exception_ptr error = std::current_exception()) std::rethrow_exception(error);
  } catch (const std::exception&) {
    alarm(handler->seconds_);
    handler->handle_();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the runtime's own handler describes it.
  }
  while (handler->outer_ != nullptr) handler = handler->outer_;
  handler->previous_();
  std::abort();
}

}  // namespace lockstep
