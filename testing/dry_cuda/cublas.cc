#include "testing/dry_cuda/library_handle.h"

namespace lockstep::dry {
extern "C" {

int cublasCreate_v2(LibraryHandle** handle) { return Give(handle, new LibraryHandle); }
int cublasSetStream_v2(LibraryHandle* handle, cudaStream_t stream) {
  return Give(&handle->stream, stream);
}
int cublasGetMathMode(LibraryHandle* /*handle*/, int* mode) { return Give(mode, 0); }
int cublasGetPointerMode_v2(LibraryHandle* /*handle*/, int* mode) { return Give(mode, 0); }

LOCKSTEP_DRY_SUCCEEDS(cublasDestroy_v2)
LOCKSTEP_DRY_SUCCEEDS(cublasSetMathMode)
LOCKSTEP_DRY_SUCCEEDS(cublasSetPointerMode_v2)
LOCKSTEP_DRY_SUCCEEDS(cublasSetWorkspace_v2)

LOCKSTEP_DRY_LAUNCHES(cublasSgemm_v2, kCublasExecutionFailed)
LOCKSTEP_DRY_LAUNCHES(cublasDgemm_v2, kCublasExecutionFailed)
LOCKSTEP_DRY_LAUNCHES(cublasGemmEx, kCublasExecutionFailed)
LOCKSTEP_DRY_LAUNCHES(cublasSgemmEx, kCublasExecutionFailed)
LOCKSTEP_DRY_LAUNCHES(cublasSgemmStridedBatched, kCublasExecutionFailed)
LOCKSTEP_DRY_LAUNCHES(cublasDgemmStridedBatched, kCublasExecutionFailed)
LOCKSTEP_DRY_LAUNCHES(cublasGemmStridedBatchedEx, kCublasExecutionFailed)
LOCKSTEP_DRY_LAUNCHES(cublasSgemv_v2, kCublasExecutionFailed)
LOCKSTEP_DRY_LAUNCHES(cublasDgemv_v2, kCublasExecutionFailed)
LOCKSTEP_DRY_LAUNCHES(cublasSdot_v2, kCublasExecutionFailed)
LOCKSTEP_DRY_LAUNCHES(cublasDdot_v2, kCublasExecutionFailed)
LOCKSTEP_DRY_LAUNCHES(cublasDotEx, kCublasExecutionFailed)

int cublasLtMatmulAlgoGetHeuristic(Unused, Unused, Unused, Unused, Unused, Unused, Unused,
                                   int /*wanted*/, Unused, int* found) {
  return Give(found, 1);
}

int cublasLtMatmul(Unused, Unused, Unused, Unused, Unused, Unused, Unused, Unused, Unused, Unused,
                   Unused, Unused, Unused, Unused, size_t /*workspace_bytes*/,
                   cudaStream_t stream) {
  return LaunchInLibrary(stream, __func__, kCublasExecutionFailed);
}

}  // extern "C"
}  // namespace lockstep::dry
