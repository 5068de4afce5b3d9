#ifndef LOCKSTEP_DISTRIBUTED_DEVICE_H_
#define LOCKSTEP_DISTRIBUTED_DEVICE_H_

#include <c10/core/Device.h>

#include <filesystem>
#include <string>
#include <vector>

#include "distributed/base/topology.h"
#include "distributed/launch_plan.h"

namespace lockstep {

// Returns 0 in a CPU build.
int VisibleGpus();

// Returns the plan's GPU if it names one, else the local rank's GPU, else the CPU.
c10::Device ChooseDevice(const LaunchPlan& plan, const Topology& topology);

// Takes the Gpus::Identity of each rank's GPU. Throws InputError if two are the same.
void RequireOwnGpus(const std::vector<std::string>& identities);

// Call this when a run is about to fall back to the CPU. If `devices` has an NVIDIA GPU that the
// environment leaves visible, it throws an InputError that says how to use that GPU.
void RefuseToIgnoreGpus(bool cuda_build, const Environment& environment,
                        const std::filesystem::path& devices = "/dev");

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_DEVICE_H_
