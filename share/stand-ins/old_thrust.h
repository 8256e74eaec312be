// Exact equivalents of the function objects that Thrust 3 removed. cuweld includes this only in files that need it.
#pragma once
#pragma GCC system_header

#include <thrust/detail/config.h>

THRUST_NAMESPACE_BEGIN

template <class T = void>
struct identity {
  using argument_type = T;
  using result_type = T;
  _CCCL_HOST_DEVICE constexpr const T& operator()(const T& value) const { return value; }
  _CCCL_HOST_DEVICE constexpr T& operator()(T& value) const { return value; }
  _CCCL_HOST_DEVICE constexpr T&& operator()(T&& value) const { return static_cast<T&&>(value); }
};

template <>
struct identity<void> {
  using is_transparent = void;
  template <class T>
  _CCCL_HOST_DEVICE constexpr T&& operator()(T&& value) const noexcept {
    return static_cast<T&&>(value);
  }
};

template <class Argument, class Result>
struct unary_function {
  using argument_type = Argument;
  using result_type = Result;
};

template <class First, class Second, class Result>
struct binary_function {
  using first_argument_type = First;
  using second_argument_type = Second;
  using result_type = Result;
};

THRUST_NAMESPACE_END
