/* Exact equivalents of the runtime calls and cudaDeviceProp fields that CUDA 13 removed, for C and C++.
 * cuweld includes this only in files that need it. */
#pragma once
#pragma GCC system_header

/* A file that has nothing to do with CUDA keeps its own error. */
#if __has_include(<cuda_runtime_api.h>)
#include <cuda_runtime_api.h>

#define CUWELD_STAND_IN static __inline__ cudaError_t

#ifdef CUWELD_OLD_FIELDS
/* A macro on the command line has put the fields into the structure's reserved space. Its name and size stay, so
 * files with and without this header can share one. */
CUWELD_STAND_IN cuweld_get_device_properties(struct cudaDeviceProp* properties, int device) {
  cudaError_t status = cudaGetDeviceProperties(properties, device);
#define CUWELD_FILL(field, attribute) \
  if (status == cudaSuccess) status = cudaDeviceGetAttribute(&properties->field, attribute, device)
  CUWELD_FILL(clockRate, cudaDevAttrClockRate);
  CUWELD_FILL(memoryClockRate, cudaDevAttrMemoryClockRate);
  CUWELD_FILL(computeMode, cudaDevAttrComputeMode);
  CUWELD_FILL(deviceOverlap, cudaDevAttrGpuOverlap);
  CUWELD_FILL(kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout);
  CUWELD_FILL(maxTexture1DLinear, cudaDevAttrMaxTexture1DLinearWidth);
  CUWELD_FILL(singleToDoublePrecisionPerfRatio, cudaDevAttrSingleToDoublePrecisionPerfRatio);
#undef CUWELD_FILL
  /* The launch that this field announced is gone. */
  if (status == cudaSuccess) properties->cooperativeMultiDeviceLaunch = 0;
  return status;
}
#undef cudaGetDeviceProperties
#define cudaGetDeviceProperties cuweld_get_device_properties
#endif

#ifdef CUWELD_OLD_NAMES
#define cudaThreadSynchronize cudaDeviceSynchronize
#define cudaThreadExit cudaDeviceReset
#define cudaThreadSetLimit cudaDeviceSetLimit
#define cudaThreadGetLimit cudaDeviceGetLimit
#define cudaThreadSetCacheConfig cudaDeviceSetCacheConfig
#define cudaThreadGetCacheConfig cudaDeviceGetCacheConfig
#define cudaEventElapsedTime_v2 cudaEventElapsedTime
#define cudaMemAdvise_v2 cudaMemAdvise
#define cudaMemPrefetchAsync_v2 cudaMemPrefetchAsync
#define cudaGraphAddNode_v2 cudaGraphAddNode
#define cudaGraphAddDependencies_v2 cudaGraphAddDependencies
#define cudaGraphRemoveDependencies_v2 cudaGraphRemoveDependencies
#define cudaGraphGetEdges_v2 cudaGraphGetEdges
#define cudaGraphNodeGetDependencies_v2 cudaGraphNodeGetDependencies
#define cudaGraphNodeGetDependentNodes_v2 cudaGraphNodeGetDependentNodes
#define cudaStreamGetCaptureInfo_v3 cudaStreamGetCaptureInfo
#define cudaStreamUpdateCaptureDependencies_v2 cudaStreamUpdateCaptureDependencies
/* These did nothing on any GPU with double precision. */
#define cudaSetDoubleForDevice(value) ((void)(value), cudaSuccess)
#define cudaSetDoubleForHost(value) ((void)(value), cudaSuccess)
/* Copies of the samples' helper_cuda.h list every status of cuFFT. These numbers are now unused. */
#define CUFFT_INCOMPLETE_PARAMETER_LIST ((cufftResult)10)
#define CUFFT_PARSE_ERROR ((cufftResult)12)
#define CUFFT_LICENSE_ERROR ((cufftResult)15)
#endif

#ifdef CUWELD_OLD_SIGNATURES
/* C++ gets overloads. C gets other names, and macros that choose by the arguments. */
#ifdef __cplusplus
#define CUWELD_OLD(name) name
#define CUWELD_DEFAULT(value) = value
#else
#define CUWELD_OLD(name) cuweld_old_##name
#define CUWELD_DEFAULT(value)
#endif

static __inline__ struct cudaMemLocation cuweld_location_of(int device) {
  struct cudaMemLocation location;
  location.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  location.id = device == cudaCpuDeviceId ? 0 : device;
  return location;
}

CUWELD_STAND_IN CUWELD_OLD(cudaMemPrefetchAsync)(const void* start, size_t size, int device,
                                                 cudaStream_t stream CUWELD_DEFAULT(0)) {
  return cudaMemPrefetchAsync(start, size, cuweld_location_of(device), 0, stream);
}

CUWELD_STAND_IN CUWELD_OLD(cudaMemAdvise)(const void* start, size_t size, enum cudaMemoryAdvise advice, int device) {
  return cudaMemAdvise(start, size, advice, cuweld_location_of(device));
}

CUWELD_STAND_IN CUWELD_OLD(cudaGraphAddNode)(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* before,
                                             size_t count, struct cudaGraphNodeParams* parameters) {
  return cudaGraphAddNode(node, graph, before, NULL, count, parameters);
}

CUWELD_STAND_IN CUWELD_OLD(cudaGraphAddDependencies)(cudaGraph_t graph, const cudaGraphNode_t* from,
                                                     const cudaGraphNode_t* to, size_t count) {
  return cudaGraphAddDependencies(graph, from, to, NULL, count);
}

CUWELD_STAND_IN CUWELD_OLD(cudaGraphRemoveDependencies)(cudaGraph_t graph, const cudaGraphNode_t* from,
                                                        const cudaGraphNode_t* to, size_t count) {
  return cudaGraphRemoveDependencies(graph, from, to, NULL, count);
}

CUWELD_STAND_IN CUWELD_OLD(cudaGraphGetEdges)(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                                              size_t* count) {
  return cudaGraphGetEdges(graph, from, to, NULL, count);
}

CUWELD_STAND_IN CUWELD_OLD(cudaGraphNodeGetDependencies)(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  return cudaGraphNodeGetDependencies(node, nodes, NULL, count);
}

CUWELD_STAND_IN CUWELD_OLD(cudaGraphNodeGetDependentNodes)(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                                           size_t* count) {
  return cudaGraphNodeGetDependentNodes(node, nodes, NULL, count);
}

#ifdef __cplusplus
CUWELD_STAND_IN cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* nodes, size_t count,
                                                    unsigned flags = 0) {
  return cudaStreamUpdateCaptureDependencies(stream, nodes, static_cast<const cudaGraphEdgeData*>(NULL), count, flags);
}

CUWELD_STAND_IN cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                         cudaGraph_t* graph, const cudaGraphNode_t** nodes, size_t* count) {
  return cudaStreamGetCaptureInfo(stream, status, id, graph, nodes, NULL, count);
}
#define cudaStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo
#else
#define CUWELD_SEVENTH(a, b, c, d, e, f, chosen, ...) chosen
#define CUWELD_OLD_IF_3(name, ...) CUWELD_SEVENTH(__VA_ARGS__, name, name, name, cuweld_old_##name, , , )(__VA_ARGS__)
#define CUWELD_OLD_IF_4(name, ...) CUWELD_SEVENTH(__VA_ARGS__, name, name, cuweld_old_##name, name, , , )(__VA_ARGS__)
#define CUWELD_OLD_IF_5(name, ...) CUWELD_SEVENTH(__VA_ARGS__, name, cuweld_old_##name, name, name, , , )(__VA_ARGS__)
#ifndef cudaMemPrefetchAsync
#define cudaMemPrefetchAsync(...) CUWELD_OLD_IF_4(cudaMemPrefetchAsync, __VA_ARGS__)
#endif
#define cudaGraphAddNode(...) CUWELD_OLD_IF_5(cudaGraphAddNode, __VA_ARGS__)
#define cudaGraphAddDependencies(...) CUWELD_OLD_IF_4(cudaGraphAddDependencies, __VA_ARGS__)
#define cudaGraphRemoveDependencies(...) CUWELD_OLD_IF_4(cudaGraphRemoveDependencies, __VA_ARGS__)
#define cudaGraphGetEdges(...) CUWELD_OLD_IF_4(cudaGraphGetEdges, __VA_ARGS__)
#define cudaGraphNodeGetDependencies(...) CUWELD_OLD_IF_3(cudaGraphNodeGetDependencies, __VA_ARGS__)
#define cudaGraphNodeGetDependentNodes(...) CUWELD_OLD_IF_3(cudaGraphNodeGetDependentNodes, __VA_ARGS__)
#define cudaMemAdvise(start, size, advice, where)                                                                  \
  _Generic((where), struct cudaMemLocation: cudaMemAdvise, default: cuweld_old_cudaMemAdvise)(start, size, advice, \
                                                                                              where)
#endif
#endif
#endif
