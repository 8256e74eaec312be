// The source of the fatbins beside it:
//   nvcc -fatbin -gencode=arch=compute_90,code=sm_90 -Xfatbin -compress-all sample.cu
// with CUDA 12.0 for lz4.fatbin, and with CUDA 13.0 for zstd.fatbin.
__constant__ float weights[100];

namespace {
__global__ void hidden(float* p) { p[threadIdx.x] *= weights[threadIdx.x]; }
}

__global__ void __launch_bounds__(128) bounded(float* p, int n) {
  __shared__ float tile[250];
  tile[threadIdx.x] = p[n];
  __syncthreads();
  p[0] = tile[n];
}

// A frame that holds an array and no spills.
__global__ void framed(float* p, int n) {
  float own[400];
  for (int i = 0; i < n; ++i) own[i] = p[i];
  p[0] = own[threadIdx.x];
}

template <int Count>
__global__ void __launch_bounds__(1024, 2) crowded(float* p) {
  float held[Count];
#pragma unroll
  for (int i = 0; i < Count; ++i) held[i] = p[i * threadIdx.x];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < Count; ++i) p[i] = held[i] * held[Count - 1 - i];
}
template __global__ void crowded<60>(float*);

static __global__ void local_name(float* p) { p[threadIdx.x] += 1; }

void launch() {
  hidden<<<1, 1>>>(nullptr);
  local_name<<<1, 1>>>(nullptr);
}
