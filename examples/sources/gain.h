#pragma once

// Defined in another file than its caller, so the program needs a device link.
__device__ int gain(int sample);
