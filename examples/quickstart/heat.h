#pragma once

// The temperature of a cell after one step, from its own and its neighbours'.
__device__ float diffuse(float left, float middle, float right);
