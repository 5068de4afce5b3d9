#include "distributed/gloo_backend.h"

#include <iostream>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
// The only file that includes this; see third_party/gloo.
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>

namespace lockstep {
namespace {

// Gloo announces each rank's connections on std::cout, and has no switch for it.
class MutedCout {
 public:
  MutedCout() { std::cout.setstate(std::ios::failbit); }
  ~MutedCout() { std::cout.clear(); }
};

}  // namespace

c10::intrusive_ptr<c10d::Backend> MakeGlooBackend(const c10::intrusive_ptr<c10d::Store>& store,
                                                  const Topology& topology,
                                                  const std::string& address,
                                                  std::chrono::milliseconds timeout) {
  using Gloo = c10d::ProcessGroupGloo;

  c10::intrusive_ptr<Gloo::Options> options;
  if (std::getenv("GLOO_SOCKET_IFNAME") == nullptr) {
    options = Gloo::Options::create(timeout);
    options->devices.push_back(Gloo::createDeviceForHostname(address));
  } else {
    options = Gloo::Options::create_default(timeout);
  }
  const MutedCout muted;
  return c10::make_intrusive<Gloo>(c10::make_intrusive<c10d::PrefixStore>("gloo", store),
                                   topology.rank, topology.world_size, options);
}

}  // namespace lockstep
