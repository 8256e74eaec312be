__global__ void double_each(float* values, int count) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) values[index] *= 2;
}

extern "C" void double_values(float* values, int count) { double_each<<<(count + 255) / 256, 256>>>(values, count); }
