#include "gain.h"

__global__ void apply_gain(int* sample) { *sample = gain(*sample); }

// Returns false without a GPU.
bool amplify(int& value) {
  int* sample = nullptr;
  if (cudaMalloc(&sample, sizeof value) != cudaSuccess) return false;
  cudaMemcpy(sample, &value, sizeof value, cudaMemcpyHostToDevice);
  apply_gain<<<1, 1>>>(sample);
  cudaMemcpy(&value, sample, sizeof value, cudaMemcpyDeviceToHost);
  cudaFree(sample);
  return true;
}
