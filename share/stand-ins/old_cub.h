// The function objects that CUB 3 removed, as the aliases that they last were. This includes nothing of CUB, so a
// source's own settings for it still come first.
#pragma once
#pragma GCC system_header

#include <cuda/functional>
#include <cuda/std/functional>

namespace cub {
using Sum = ::cuda::std::plus<>;
using Difference = ::cuda::std::minus<>;
using Division = ::cuda::std::divides<>;
using Equality = ::cuda::std::equal_to<>;
using Inequality = ::cuda::std::not_equal_to<>;
using Min = ::cuda::minimum<>;
using Max = ::cuda::maximum<>;
}  // namespace cub
