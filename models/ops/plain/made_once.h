#ifndef LOCKSTEP_MODELS_OPS_PLAIN_MADE_ONCE_H_
#define LOCKSTEP_MODELS_OPS_PLAIN_MADE_ONCE_H_

#include <map>
#include <mutex>

namespace lockstep {

// Keeps what a model derives from the shape of its input. Several threads may evaluate the model.
template <typename Key, typename Made>
class MadeOnce {
 public:
  const Made& For(const Key& key, const auto& make) const {
    const std::lock_guard lock(mutex_);
    const auto found = made_.find(key);
    return found != made_.end() ? found->second : made_.emplace(key, make()).first->second;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::map<Key, Made> made_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_PLAIN_MADE_ONCE_H_
