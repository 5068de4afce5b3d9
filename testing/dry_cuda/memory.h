// The dry GPUs' memory. It has addresses and no content: the host faults if it touches it, and what
// is copied back is zero, except that a single byte, which is a bool, is true.
//
// But DDP reads back the lists that the ranks exchange as they start, so short uploads of small
// integers last until the next matrix product or graph.

#ifndef LOCKSTEP_TESTING_DRY_CUDA_MEMORY_H_
#define LOCKSTEP_TESTING_DRY_CUDA_MEMORY_H_

#include <cstddef>

namespace lockstep::dry {

void ForgetUploads();

// Copies as cudaMemcpy does, and counts nothing.
void CopyBytes(void* to, const void* from, size_t bytes);

}  // namespace lockstep::dry

#endif  // LOCKSTEP_TESTING_DRY_CUDA_MEMORY_H_
