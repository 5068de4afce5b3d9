// Graphs on simulated GPUs.
//
// A graph keeps the tensors of each call, and a replay runs the calls again on that same memory,
// with the values that the host's scalars had. A capture has to compute its calls to learn their
// results' shapes, so at its end it puts back the older tensors and the generator.

#ifndef LOCKSTEP_TESTING_SIMULATED_GPUS_GRAPHS_H_
#define LOCKSTEP_TESTING_SIMULATED_GPUS_GRAPHS_H_

#include <ATen/core/dispatch/Dispatcher.h>

#include <memory>
#include <string_view>

#include "distributed/gpus/graph_pool.h"

namespace lockstep::simulated {

std::unique_ptr<GraphPool> MakeGraphPool();

bool IsCapturing();
// Throws if a graph is being captured.
void RefuseInGraph(std::string_view what);

// Plants a fault: this process's graphs keep the images that they were captured with.
void KeepStaleImages();

// Runs the call whose arguments end the stack, by `run`, and adds it to the graph that is being
// captured, if there is one.
using RunOperator = void (*)(const c10::OperatorHandle&, c10::Stack*);
void RunAndRecord(RunOperator run, const c10::OperatorHandle& op, c10::Stack& stack);

}  // namespace lockstep::simulated

#endif  // LOCKSTEP_TESTING_SIMULATED_GPUS_GRAPHS_H_
