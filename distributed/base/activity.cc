#include "distributed/base/activity.h"

#include <mutex>
#include <utility>

namespace lockstep {
namespace {

struct Shared {
  std::mutex mutex;
  Status status;
  std::function<void(const Status&)> observer;
};

Shared& TheShared() {
  static auto* const shared = new Shared;  // Threads may still use it as the process exits.
  return *shared;
}

void Progress(const std::function<void(Status&)>& change) {
  Shared& shared = TheShared();
  const std::lock_guard lock(shared.mutex);
  ++shared.status.progress;
  change(shared.status);
}

}  // namespace

Activity::Activity(std::string_view name) {
  Progress([&](Status& status) { outer_ = std::exchange(status.activity, name); });
  if (TheShared().observer) TheShared().observer(CurrentStatus());
}

Activity::~Activity() {
  Progress([&](Status& status) { status.activity = std::move(outer_); });
}

void NoteProgress() {
  Progress([](Status&) {});
}

void NoteStep(int64_t step) {
  Progress([&](Status& status) { status.step = step; });
}

void NoteCollective(std::string_view description) {
  Progress([&](Status& status) {
    ++status.collectives;
    status.collective = description;
  });
}

Status CurrentStatus() {
  const std::lock_guard lock(TheShared().mutex);
  return TheShared().status;
}

void ObserveActivities(std::function<void(const Status&)> observer) {
  TheShared().observer = std::move(observer);
}

}  // namespace lockstep
