/* NVTX 3 has the same interface, and needs no library. */
#include <nvtx3/nvToolsExtCuda.h>
