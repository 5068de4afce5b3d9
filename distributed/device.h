#ifndef LOCKSTEP_DISTRIBUTED_DEVICE_H_
#define LOCKSTEP_DISTRIBUTED_DEVICE_H_

#include <c10/core/Device.h>

#include <filesystem>
#include <string>
#include <vector>

#include "distributed/launch_plan.h"
#include "distributed/topology.h"
namespace lockstep {

// 0 in a CPU build.
int VisibleGpus();

// The device of one rank: the plan's GPU, else its local rank's, else the CPU.
c10::Device ChooseDevice(const LaunchPlan& plan, const Topology& topology);

// Takes the Gpus::Identity of each rank's GPU. Throws InputError if two are the same.
void RequireOwnGpus(const std::vector<std::string>& identities);

// For a run that is about to use the CPU without having been told to. Throws an InputError that
// says how to use the GPU instead, if `devices` has an NVIDIA one that the environment leaves
// visible.
void RefuseToIgnoreGpus(bool cuda_build, const Environment& environment,
                        const std::filesystem::path& devices = "/dev");

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_DEVICE_H_
