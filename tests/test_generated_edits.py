"""The evidence for reusing PTX by the front end's output: random edits, each held against the real nvcc."""
import random

import pytest

from engine import LEAN, VERIFY, counters, own_schedule, why

TEMPLATE = """
{top}
#include "shared.h"
int host_first(int x) {{ {host_body} return x * {host_constant}; }}
{host_declaration}
struct {alignment} Pair {{ {fields} }};
{storage} int table[4] = {{1, 2, {initial}, 4}};
{inlining} __device__ float helper(float x) {{ {static_local} return x * {device_constant}; }}
{between}
template <int N> __global__ void {bounds} sum(float* {restrict} x, {parameter} Pair pair) {{
  __shared__ float tile[{tile}];
  float total = pair.b;
{unroll}
  for (int i = 0; i < N; ++i) total += helper(x[i]) * table[i & 3];
  {assembly}
  tile[(int)x[0]] = total + shared_constant + {line};
  x[0] = tile[(int)x[1]];
  {library_call}
}}
{linkage} __global__ void plain(int* out) {{ *out = {expression}; }}
template <class F> __global__ void apply(F f, int* out) {{ *out = f(*out); }}
void launch(float* x, int* out) {{
  {launch_prefix}
  sum<{instance}><<<{blocks}, 32>>>(x, Pair{{}});
  plain<<<1, 1>>>(out);
  {lambda_launch}
}}
"""
HOST_EDITS = {
    "top": ["", "// A note.\n\n", "/* more\nlines */ struct Unused;"],
    "host_body": ["", "x += 2;", "\n\nfor (int i = 0; i < 3; ++i)\nx ^= i;\n", "x = [](int y) { return y + 1; }(x);"],
    "host_constant": ["3", "17", "1000"],
    "host_declaration": ["", "int extra() { return 4; }", "template <class T> T twice(T t) { return t + t; }\n"
                         "long use() { return twice(2L); }", 'const char* name = "text";'],
    "between": ["", "\n\n\n", "double more_host(double d) {\nreturn d / 2;\n}"],
    "launch_prefix": ["", "if (!x) return;\n", "static int calls; if (++calls > 9) return;"],
    "blocks": ["1", "64"],
}
DEVICE_EDITS = {
    "alignment": ["", "alignas(16)"],
    "fields": ["int a; float b;", "float b; int a;", "char a; float b; double c;"],
    "storage": ["__device__", "__constant__", "static __device__", "__device__ volatile"],
    "initial": ["3", "33"],
    "inlining": ["", "__noinline__", "__forceinline__", "static"],
    "static_local": ["", "static int n; x += ++n;"],
    "device_constant": ["1.5f", "2.f", "1.5"],
    "bounds": ["", "__launch_bounds__(128)", "__launch_bounds__(128, 4)", "__maxnreg__(32)",
               "__cluster_dims__(2, 1, 1)"],
    "restrict": ["", "__restrict__"],
    "parameter": ["", "const", "const __grid_constant__"],
    "tile": ["32", "64"],
    "unroll": ["", "#pragma unroll 1", "#pragma unroll 2"],
    "assembly": ["", 'asm volatile("membar.gl;");', 'asm volatile("membar.cta;");'],
    "line": ["0", "0", "__LINE__", "__builtin_LINE()"],
    "linkage": ["", "static", 'extern "C"'],
    "expression": ["1", "sizeof(Pair)", "__func__[*out]"],
    "instance": ["8", "9"],
    "shared_constant": ["1", "2"],
}
# These need the runtime's whole header.
FULL_EDITS = {
    "library_call": ["", "x[1] = sinf(x[2]);", 'printf("a");', 'printf("b");', "__syncthreads();"],
    "lambda_launch": ["", "apply<<<1, 1>>>([] __device__(int v) { return v + 1; }, out);",
                      "apply<<<1, 1>>>([] __device__(int v) { return v + 2; }, out);"],
}


@pytest.mark.parametrize("seed, edits, lean", [
    (0, 8, True), *(pytest.param(seed, 40 if seed % 4 else 14, seed % 4 != 0, marks=pytest.mark.slow)
                    for seed in range(1, 17))])
def test_no_edit_gives_another_object_than_nvccs(box, seed, edits, lean):
    choose = random.Random(seed)
    device_edits = DEVICE_EDITS if lean else {**DEVICE_EDITS, **FULL_EDITS}
    state = {name: values[0] for name, values in {**HOST_EDITS, **DEVICE_EDITS, **FULL_EDITS}.items()}
    flags = LEAN if lean else ["--extended-lambda", "-include", "cstdio"]
    flags = [*flags, "-arch=sm_90", *[[], ["-rdc=true"], ["-g"]][seed % 3]]
    reused = 0
    for edit in range(edits):
        name, values = choose.choice(list((HOST_EDITS if edit % 2 else device_edits).items()))
        state[name] = choose.choice([value for value in values if value != state[name]])
        box.write("a.cu", TEMPLATE.format(**state))
        box.write("shared.h", "constexpr int shared_constant = %s;\n" % state["shared_constant"])
        # With -g, only --fast runs the front end for the stubs' sake.
        env = {**own_schedule(box, 64), **VERIFY, "CUWELD_FAST": str(int("-g" in flags))}
        box.cuweld("nvcc", "-c", "a.cu", *flags, env=env)
        account = why(box).partition("reused: ")
        reused += "cicc compute_90 front end" in account[0] and "cicc compute_90" in account[2]
    print(f"{edits} edits, {reused} reused their PTX by the front end's output")
    assert counters(box)["verified"] == edits and reused > 0
