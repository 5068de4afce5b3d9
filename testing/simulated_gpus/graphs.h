// Graphs on simulated GPUs, which a program is told of only if SIMULATED_GRAPHS is set.
//
// A graph keeps the tensors of each call, and a replay runs the calls again on that same memory,
// with the values that the host's scalars had. What a real capture forbids is an error.

#ifndef LOCKSTEP_TESTING_SIMULATED_GPUS_GRAPHS_H_
#define LOCKSTEP_TESTING_SIMULATED_GPUS_GRAPHS_H_

#include <ATen/core/dispatch/Dispatcher.h>

#include <functional>
#include <memory>
#include <string_view>

#include "distributed/gpus/gpus.h"

namespace lockstep::simulated {

std::unique_ptr<Graph> RecordGraph(const std::function<void()>& work);

// Throws if a graph is being recorded.
void RefuseInGraph(std::string_view what);

// Runs the call whose arguments end the stack, by `run`, and adds it to the graph that is being
// recorded, if there is one.
using RunOperator = void (*)(const c10::OperatorHandle&, c10::Stack*);
void RunAndRecord(RunOperator run, const c10::OperatorHandle& op, c10::Stack& stack);

}  // namespace lockstep::simulated

#endif  // LOCKSTEP_TESTING_SIMULATED_GPUS_GRAPHS_H_
