// Just enough of the runtime's header to define and launch a kernel.
#include <cuda_runtime_api.h>
extern "C" __host__ __device__ unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, struct CUstream_st* = 0);
