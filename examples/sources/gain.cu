#include "gain.h"

__device__ int gain(int sample) { return 3 * sample + 1; }
