// Exact equivalents of the device functions without underscores that CUDA 12 removed. Each has a switch, since
// projects define some of these names themselves.
#pragma once
#pragma GCC system_header

#define CUWELD_ALIAS(Result, name, intrinsic, Value) \
  static __device__ __forceinline__ Result name(Value value) { return intrinsic(value); }

#define CUWELD_PRODUCT(Result, name, intrinsic, Left, Right)              \
  static __device__ __forceinline__ Result name(Left left, Right right) { \
    return intrinsic(Result(left), Result(right));                        \
  }

// Unsigned if either factor is.
#define CUWELD_HIGH_PRODUCT(name, Signed, Unsigned)           \
  CUWELD_PRODUCT(Signed, name, __##name, Signed, Signed)      \
  CUWELD_PRODUCT(Unsigned, name, __u##name, Signed, Unsigned) \
  CUWELD_PRODUCT(Unsigned, name, __u##name, Unsigned, Signed) \
  CUWELD_PRODUCT(Unsigned, name, __u##name, Unsigned, Unsigned)

#define CUWELD_CONVERSION(Result, name, Value, usual)                                      \
  static __device__ __forceinline__ Result name(Value value, cudaRoundMode mode = usual) { \
    if (mode == cudaRoundZero) return __##name##_rz(value);                                \
    if (mode == cudaRoundMinInf) return __##name##_rd(value);                              \
    if (mode == cudaRoundPosInf) return __##name##_ru(value);                              \
    return __##name##_rn(value);                                                           \
  }

typedef long long cuweld_int64;
typedef unsigned long long cuweld_uint64;

#ifdef CUWELD_OLD_saturate
CUWELD_ALIAS(float, saturate, __saturatef, float)
#endif
#ifdef CUWELD_OLD_float_as_int
CUWELD_ALIAS(int, float_as_int, __float_as_int, float)
#endif
#ifdef CUWELD_OLD_float_as_uint
CUWELD_ALIAS(unsigned, float_as_uint, __float_as_uint, float)
#endif
#ifdef CUWELD_OLD_int_as_float
CUWELD_ALIAS(float, int_as_float, __int_as_float, int)
#endif
#ifdef CUWELD_OLD_uint_as_float
CUWELD_ALIAS(float, uint_as_float, __uint_as_float, unsigned)
#endif
#ifdef CUWELD_OLD_mul24
CUWELD_PRODUCT(int, mul24, __mul24, int, int)
#endif
#ifdef CUWELD_OLD_umul24
CUWELD_PRODUCT(unsigned, umul24, __umul24, unsigned, unsigned)
#endif
#ifdef CUWELD_OLD_mulhi
CUWELD_HIGH_PRODUCT(mulhi, int, unsigned)
#endif
#ifdef CUWELD_OLD_mul64hi
CUWELD_HIGH_PRODUCT(mul64hi, cuweld_int64, cuweld_uint64)
#endif
#ifdef CUWELD_OLD_float2int
CUWELD_CONVERSION(int, float2int, float, cudaRoundZero)
#endif
#ifdef CUWELD_OLD_float2uint
CUWELD_CONVERSION(unsigned, float2uint, float, cudaRoundZero)
#endif
#ifdef CUWELD_OLD_int2float
CUWELD_CONVERSION(float, int2float, int, cudaRoundNearest)
#endif
#ifdef CUWELD_OLD_uint2float
CUWELD_CONVERSION(float, uint2float, unsigned, cudaRoundNearest)
#endif
#ifdef CUWELD_OLD_syncthreads
static __device__ __forceinline__ void syncthreads() { __syncthreads(); }
#endif
