"""Occupancy against NVIDIA's calculator, which needs no GPU, and against the runtime on one."""
import functools
import json

import pytest

from harness import REPOSITORY, toolkit_root
from kernel_oracles import figures

SOURCE = REPOSITORY / "tests/data/kernels/occupancy.cu"
# Threads, and KiB of shared memory, of one multiprocessor.
DEVICES = {75: (1024, 64), 80: (2048, 164), 86: (1536, 100), 89: (1536, 100), 90: (2048, 228), 100: (2048, 228),
           120: (1536, 100)}
CALCULATOR = """
    #include <cstdio>
    #include <cuda_occupancy.h>
    int main() {
      int arch, threads, kib, size, dynamic, blocks;
      cudaOccFuncAttributes kernel;
      while (scanf("%d %d %d %d %d %d %zu %d", &arch, &threads, &kib, &size, &dynamic, &kernel.numRegs,
                   &kernel.sharedSizeBytes, &kernel.numBlockBarriers) == 8) {
        cudaOccDeviceProp device;
        device.computeMajor = arch / 10, device.computeMinor = arch % 10, device.numSms = 1, device.warpSize = 32;
        device.maxThreadsPerBlock = kernel.maxThreadsPerBlock = 1024, device.maxThreadsPerMultiprocessor = threads;
        device.regsPerBlock = device.regsPerMultiprocessor = 65536;
        device.reservedSharedMemPerBlock = arch >= 80 ? 1024 : 0;
        device.sharedMemPerBlock = 48 * 1024, device.sharedMemPerMultiprocessor = kib * 1024;
        device.sharedMemPerBlockOptin = kib * 1024 - device.reservedSharedMemPerBlock;
        kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN, kernel.maxDynamicSharedSizeBytes = dynamic;
        cudaOccDeviceState state;
        cudaOccResult result;
        if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, size, dynamic)) return 1;
        printf("%d\\n", result.activeBlocksPerMultiprocessor);
      }
    }
    """


def test_blocks_are_those_of_nvidias_calculator(box):
    root = toolkit_root()
    box.write("calculator.cpp", CALCULATOR)
    box.run("g++", *(f"-I{path.parent}" for path in [*root.glob("include/cuda_occupancy.h"),
                                                     *root.glob("targets/*/include/cuda_occupancy.h")]),
            "calculator.cpp", "-o", "calculator")
    offered = box.run("nvcc", "--list-gpu-code").stdout.split()
    code = ",".join(f"sm_{arch}" for arch in DEVICES if f"sm_{arch}" in offered)
    box.run("nvcc", "-fatbin", "-arch=compute_75", f"-code={code}", SOURCE, "-o", "all.fatbin")
    questions, answers = [], []
    for size, dynamic in [(32, 0), (64, 0), (100, 5000), (128, 0), (256, 0), (384, 50000), (1024, 0)]:
        for k in figures(box, "all.fatbin", "--block-size", size, "--dynamic-shared", dynamic):
            arch = int(k["arch"][3:])
            if size > (k["max_threads"] or 1024):
                assert k["blocks_per_sm"] == 0 and "launch bounds" in k["limited_by"]
                continue
            questions.append(" ".join(map(str, [arch, *DEVICES[arch], size, dynamic, k["registers"], k["shared"],
                                                k["barriers"]])))
            answers.append(str(k["blocks_per_sm"]))
    expected = box.run(box / "calculator", input="\n".join(questions)).stdout.split()
    assert list(zip(questions, answers)) == list(zip(questions, expected)) and len(questions) > 300


@pytest.mark.gpu
@pytest.mark.parametrize("options", [[], ["-rdc=true"]], ids=["whole", "separable"])
def test_figures_and_occupancy_are_the_runtimes(box, options):
    box.run("nvcc", "-arch=native", *options, SOURCE, "-o", "asked")

    @functools.cache
    def ours(size, dynamic):
        return {k["mangled"]: k for k in figures(box, "asked", "--block-size", size, "--dynamic-shared", dynamic)}

    compared, different = 0, []
    for line in box.run(box / "asked").stdout.splitlines():
        runtime = json.loads(line)
        kernel = ours(runtime["block_size"], runtime.pop("dynamic"))[runtime["mangled"]]
        # The runtime's answer ignores the launch bounds, past which a launch fails.
        if runtime["block_size"] > (kernel["max_threads"] or 1024):
            assert kernel["blocks_per_sm"] == 0
            continue
        compared += 1
        if runtime != {key: kernel[key] for key in runtime}:
            different.append((line, {key: kernel[key] for key in runtime if kernel[key] != runtime[key]}))
    assert (compared, different) == (297, [])
