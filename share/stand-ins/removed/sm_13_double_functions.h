/* What is left of this header comes with the runtime's. */
#include <cuda_runtime.h>
