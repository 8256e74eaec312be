// Kernels that are limited in every way, and what the runtime says of each at many block sizes, as JSON lines.
#include <cstdio>

template <int Held, int Shared>
__device__ __forceinline__ void work(float* p) {
  __shared__ float tile[Shared + 1];
  float held[Held];
#pragma unroll
  for (int i = 0; i < Held; ++i) held[i] = p[i * threadIdx.x];
  if (Shared > 0) tile[threadIdx.x] = held[0];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < Held; ++i) p[i] = held[i] * held[Held - 1 - i] + (Shared > 0 ? tile[i] : 0);
}

template <int Held, int Shared>
__global__ void free_size(float* p) {
  work<Held, Shared>(p);
}

template <int Held, int Threads, int Blocks>
__global__ void __launch_bounds__(Threads, Blocks) bounded(float* p) {
  work<Held, 0>(p);
}

__global__ void many_barriers(float* p) {
  asm volatile("bar.sync 9, 32;");
  *p = 1;
}

__constant__ float weights[100];
__global__ void framed(float* p) {
  extern __shared__ float dynamic[];
  float own[100];
  for (int i = 0; i < p[0]; ++i) own[i] = weights[i] + dynamic[i];
  p[0] = own[threadIdx.x];
}

int main() {
  void (*kernels[])(float*) = {free_size<2, 0>,     free_size<36, 0>,    free_size<70, 300>,   free_size<150, 0>,
                               free_size<2, 2500>,  free_size<40, 11000>, bounded<2, 200, 1>,  bounded<50, 1024, 2>,
                               bounded<90, 128, 4>, many_barriers,        framed};
  for (auto kernel : kernels) {
    cudaFuncAttributes a;
    const char* name;
    if (cudaFuncGetAttributes(&a, kernel) != cudaSuccess || cudaFuncGetName(&name, kernel) != cudaSuccess) return 77;
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 50000);
    for (int dynamic : {0, 5000, 50000}) {
      for (int size : {32, 64, 100, 128, 192, 256, 384, 512, 768, 1024}) {
        int blocks, grid, best;
        if (cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, size, dynamic) != cudaSuccess) return 1;
        if (cudaOccupancyMaxPotentialBlockSize(&grid, &best, kernel, dynamic) != cudaSuccess) return 1;
        printf("{\"mangled\": \"%s\", \"registers\": %d, \"shared\": %zu, \"stack\": %zu, \"user_constant\": %zu, "
               "\"block_size\": %d, \"dynamic\": %d, \"blocks_per_sm\": %d, \"best_block_size\": %d}\n",
               name, a.numRegs, a.sharedSizeBytes, a.localSizeBytes, a.constSizeBytes, size, dynamic, blocks, best);
      }
    }
  }
}
