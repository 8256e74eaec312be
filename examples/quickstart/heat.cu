#include "heat.h"

__device__ float diffuse(float left, float middle, float right) { return middle + 0.25f * (left - 2 * middle + right); }
