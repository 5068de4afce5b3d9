#include "distributed/faults/watchdog.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>

#include "absl/strings/str_cat.h"
#include "distributed/base/log.h"
#include "distributed/base/signals.h"

// Either way:         "beat", stop signal, finished, then the Status
// A rank to rank 0:   "fail", exit code, message
// Rank 0 to a rank:   "end", exit code, message. The code is 0 once all have finished.
namespace lockstep {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kBeatInterval(200);
// A rank's death makes its peers' collectives throw, and their errors can arrive first.
constexpr std::chrono::milliseconds kBlameDelay(200);
constexpr std::chrono::seconds kHoldLimit(2);
constexpr std::chrono::seconds kHoldLimitAfterError(600);  // All ranks are still alive.
// A longer gap means that this process was suspended too, as by Ctrl-Z or `scontrol suspend`.
constexpr std::chrono::milliseconds kLongestGap(500);

enum Precedence { kStall = 1, kError, kInputError, kRankZerosInputError, kDeath };

Precedence PrecedenceOf(const Failure& failure, int rank) {
  if (failure.exit_code != 2) return kError;
  return rank == 0 ? kRankZerosInputError : kInputError;
}

Failure FailureIn(const Fields& message) {
  return {static_cast<int>(NumberAt(message, 1)), message.back()};
}

}  // namespace

Watchdog::NothingToSave::NothingToSave(Watchdog& watchdog, std::string exit_message)
    : watchdog_(watchdog) {
  const std::lock_guard lock(watchdog_.mutex_);
  watchdog_.exit_message_ = std::move(exit_message);
}

Watchdog::NothingToSave::~NothingToSave() {
  const std::lock_guard lock(watchdog_.mutex_);
  watchdog_.exit_message_.reset();
}

Watchdog::Watchdog(Roster roster, Options options)
    : roster_(std::move(roster)),
      options_(std::move(options)),
      wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      diagnosis_(roster_.hosts, options_.deadlines),
      thread_([this] { Run(); }) {}

Watchdog::~Watchdog() {
  NoteCollective("the end");
  finishing_ = true;
  Wake();
  thread_.join();
}

void Watchdog::Fail(const Failure& failure, std::shared_ptr<const void> hold) {
  {
    const std::lock_guard lock(mutex_);
    if (!own_failure_) own_failure_ = failure;
  }
  hold.reset();
  Wake();
  while (true) pause();
}

void Watchdog::Wake() const { eventfd_write(wake_.get(), 1); }

void Watchdog::Run() {
  options_.on_thread_start();
  std::vector<int> peers;
  for (int peer = 0; peer < std::ssize(roster_.lifelines); ++peer) {
    if (peer == options_.rank) continue;
    peers.push_back(peer);
    diagnosis_.OnHeartbeat(peer, {});
  }
  for (Clock::time_point last = Clock::now(), next_beat = last;;) {
    const Clock::time_point now = Clock::now();
    const Seconds gap = std::min<Clock::duration>(now - std::exchange(last, now), kLongestGap);
    diagnosis_.Advance(gap);
    if (verdict_) verdict_age_ += gap;
    if (eventfd_t wakes = 0; eventfd_read(wake_.get(), &wakes) == 0 || now >= next_beat) {
      Beat();
      next_beat = now + kBeatInterval;
    }
    for (const int peer : peers) {
      Lifeline& lifeline = roster_.lifelines[peer];
      while (const auto message = lifeline.Receive()) Handle(peer, *message);
      if (!lifeline.open() && !over_) Suspect(kDeath, {1, diagnosis_.Death(peer)});
    }
    if (roster_.listener.valid()) Reject(roster_);
    Decide();
    if (over_) return;
    // With many ranks, waking for each heartbeat would keep rank 0 busy.
    std::this_thread::sleep_for(std::chrono::microseconds(20) * peers.size());
    AwaitInput(roster_.lifelines, {wake_.get()}, verdict_ ? kBlameDelay / 4 : kBeatInterval);
  }
}

void Watchdog::Beat() {
  const Status status = CurrentStatus();
  const Fields beat = {"beat",
                       std::to_string(PendingStopSignal()),
                       finishing_ ? "1" : "0",
                       status.activity,
                       std::to_string(status.step),
                       std::to_string(status.progress),
                       std::to_string(status.collectives),
                       status.collective};
  SendToAll(beat);
  Handle(options_.rank, beat);

  const std::lock_guard lock(mutex_);
  if (!own_failure_) return;
  Failure failure = *std::exchange(own_failure_, std::nullopt);
  const int rank = options_.rank;
  // Rank 0 opens the job's files first, so its input errors apply to all ranks.
  if (roster_.hosts.size() > 1 && PrecedenceOf(failure, rank) != kRankZerosInputError) {
    const bool one_host =
        std::ranges::count(roster_.hosts, roster_.hosts[0]) == std::ssize(roster_.hosts);
    failure.message = absl::StrCat("rank ", rank, one_host ? "" : " on " + roster_.hosts[rank],
                                   ": ", failure.message);
  }
  if (rank != 0) SendToAll({"fail", std::to_string(failure.exit_code), failure.message});
  Suspect(PrecedenceOf(failure, rank), failure);
}

void Watchdog::Handle(int peer, const Fields& message) {
  if (message[0] == "beat" && message.size() == 8) {
    if (signal_ == 0) signal_ = static_cast<int>(NumberAt(message, 1));
    if (NumberAt(message, 2) != 0) finished_.insert(peer);
    diagnosis_.OnHeartbeat(peer, {message[3], NumberAt(message, 4), NumberAt(message, 5),
                                  NumberAt(message, 6), message[7]});
  } else if (message[0] == "fail") {
    Suspect(PrecedenceOf(FailureIn(message), peer), FailureIn(message));
  } else if (message[0] == "end") {
    if (NumberAt(message, 1) != 0) End(FailureIn(message));
    over_ = true;
  }
}

void Watchdog::Suspect(int precedence, Failure failure) {
  if (precedence <= precedence_) return;
  precedence_ = precedence;
  verdict_ = std::move(failure);
}

void Watchdog::Decide() {
  if (over_) return;
  if (const auto silence = diagnosis_.Silence(); silence) Suspect(kDeath, {1, *silence});
  if (options_.rank != 0) {
    if (precedence_ == kDeath) End(*verdict_);
    return;
  }
  if (const auto stall = diagnosis_.Stall(); stall && !verdict_) Suspect(kStall, {1, *stall});
  const bool held = hold_.use_count() > 1;
  if (verdict_) {
    const bool certain = precedence_ >= kRankZerosInputError || roster_.hosts.size() == 1 ||
                         verdict_age_ > kBlameDelay;
    const auto limit =
        precedence_ == kStall || precedence_ == kDeath ? kHoldLimit : kHoldLimitAfterError;
    if (held ? verdict_age_ > limit : certain) End(*verdict_);
  } else if (finished_.size() == roster_.hosts.size()) {
    SendToAll({"end", "0", ""});
    over_ = true;
  } else if (const std::lock_guard lock(mutex_);
             signal_ != 0 && exit_message_ && !own_failure_ && hold_.use_count() == 1) {
    LogProgress(*exit_message_);
    End({kSignalExitBase + signal_, ""});
  }
}

void Watchdog::SendToAll(const Fields& message) {
  for (Lifeline& lifeline : roster_.lifelines) lifeline.Send(message);
}

void Watchdog::End(const Failure& failure) {
  // Logging can block, if nobody reads the pipe that it goes to.
  static std::atomic<int> exit_code;
  exit_code = failure.exit_code;
  std::signal(SIGALRM, [](int) { std::_Exit(exit_code); });
  alarm(2);
  if (options_.rank == 0) SendToAll({"end", std::to_string(failure.exit_code), failure.message});
  if (!failure.message.empty()) options_.report(failure);
  std::fflush(nullptr);
  std::_Exit(failure.exit_code);
}

}  // namespace lockstep
