#ifndef LOCKSTEP_DISTRIBUTED_DEVICE_H_
#define LOCKSTEP_DISTRIBUTED_DEVICE_H_

#include <c10/core/Device.h>

#include "distributed/launch_plan.h"
#include "distributed/topology.h"

namespace lockstep {

// 0 in a CPU build.
int VisibleGpus();

// The device of one rank: the plan's GPU, else its local rank's, else the CPU. Throws InputError
// if two NCCL ranks would share a GPU.
c10::Device ChooseDevice(const LaunchPlan& plan, const Topology& topology);

// Makes `device` this thread's current one. Call it before anything else touches a GPU.
void SelectDevice(c10::Device device);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_DEVICE_H_
