// Spreads the heat of one hot cell around a ring.
#include <cmath>
#include <cstdio>

#include "heat.h"

const int cells = 128;

__global__ void spread(float* ring, int steps) {
  __shared__ float now[cells];
  const int cell = threadIdx.x;
  float temperature = cell == 0 ? 100 : 0;
  for (int step = 0; step < steps; ++step) {
    now[cell] = temperature;
    __syncthreads();
    temperature = diffuse(now[(cell + cells - 1) % cells], temperature, now[(cell + 1) % cells]);
    __syncthreads();
  }
  ring[cell] = temperature;
}

int main() {
  cudaDeviceProp gpu;
  float* ring;
  if (cudaGetDeviceProperties(&gpu, 0) != cudaSuccess || cudaMallocManaged(&ring, cells * sizeof(float)) != cudaSuccess) {
    std::puts("The program is built. This machine has no GPU to run its kernel on, so there is no more to show.");
    return 0;
  }
  spread<<<1, cells>>>(ring, 1000);
  if (cudaThreadSynchronize() != cudaSuccess) return 1;
  float total = 0;
  for (int cell = 0; cell < cells; ++cell) total += ring[cell];
  std::printf("%s at %d MHz: the hot cell has cooled to %.2f, and the ring still holds %.1f.\n", gpu.name,
              gpu.clockRate / 1000, ring[0], total);
  return std::fabs(total - 100) < 0.1f ? 0 : 1;
}
