#ifndef LOCKSTEP_TRAINERS_CLI_ALLOCATOR_H_
#define LOCKSTEP_TRAINERS_CLI_ALLOCATOR_H_

namespace lockstep {

// Has the process keep the memory that it frees, and asks for huge pages for tensors. A training
// step frees and allocates the same large blocks each time, which glibc would hand back to the
// kernel and then fault in again page by page.
void KeepFreedMemory();

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_CLI_ALLOCATOR_H_
