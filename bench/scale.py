"""How configuring, no-op builds, hits and trimming grow with the size of a project and of the cache.

    scale.py [projects] [caches]
"""
import hashlib
import sys
import tempfile
from pathlib import Path

from measuring import CUWELD, REPOSITORY, seconds, shown, table, write_block

# Without the C++ library's headers, 2,000 files compile in minutes.
LEAN = ("-D__CUDA_RUNTIME_H__ -Xcompiler -D__COMMON_FUNCTIONS_H__,-D__NV_LEGACY_LAUNCH "
        f"-include {REPOSITORY}/tests/data/lean.h")


def project(root: Path, files: int) -> list[str]:
    lines = ["cmake_minimum_required(VERSION 3.10)", "project(many CXX)", "find_package(CUDA)",
             f"set(CUDA_NVCC_FLAGS {LEAN})"]
    (root / "source").mkdir()
    for first in range(0, files, 50):
        for number in range(first, first + 50):
            (root / f"source/{number}.cu").write_text(
                f"__global__ void kernel{number}(int* out) {{ *out = {number}; }}\n")
        lines.append(f"cuda_add_library(part{first} {' '.join(f'{n}.cu' for n in range(first, first + 50))})")
    (root / "source/CMakeLists.txt").write_text("\n".join(lines) + "\n")
    env = {"CUWELD_CACHE_DIR": str(root / "cache")}
    hook = f"-DCMAKE_PROJECT_TOP_LEVEL_INCLUDES={Path(CUWELD).parent.parent}/share/cuweld/cmake/cuweld.cmake"
    configure = seconds(["cmake", "-S", "source", "-B", "configured", "-G", "Ninja", hook], root, env)
    seconds([CUWELD, "build", "source", "-B", "out"], root, env)
    ninja = min(seconds(["ninja", "-C", "out"], root, env) for _ in range(5))
    ours = min(seconds([CUWELD, "build", "-B", "out"], root, env) for _ in range(5))
    seconds(["ninja", "-C", "out", "clean"], root, env)
    from_cache = seconds([CUWELD, "build", "-B", "out"], root, env)
    return [f"{files:,}", *map(shown, (configure, ours, ninja, from_cache))]


def cache(root: Path, entries: int) -> list[str]:
    env = {"CUWELD_CACHE_DIR": str(root / "cache")}
    words = [CUWELD, "nvcc", "-c", str(REPOSITORY / "bench/workloads/small.cu")]
    for shard in range(256):
        (root / f"cache/v1/{shard:02x}").mkdir(parents=True)
    for number in range(entries):  # Trimming looks at sizes and times alone, and a sparse file needs no block.
        name = hashlib.sha256(str(number).encode()).hexdigest()
        with open(f"{root}/cache/v1/{name[:2]}/{name[2:]}", "wb", buffering=0) as entry:
            entry.truncate(1000)
    seconds(words, root, env)
    hit = min(seconds(words, root, env) for _ in range(20))
    trim = seconds([CUWELD, "cache", "trim", "--size", str(800 * entries)], root, env)
    return [f"{entries:,}", shown(hit), shown(trim)]


if __name__ == "__main__":
    parts = {"projects": (project, (200, 2000),
                          ["CUDA files", "configure", "no-op build", "ninja's", "a rebuild from the cache"]),
             "caches": (cache, (100_000, 1_000_000), ["entries", "hit", "trim by a fifth"])}
    for part in sys.argv[1:] or parts:
        measure, sizes, head = parts[part]
        rows = [head]
        for size in sizes:
            with tempfile.TemporaryDirectory() as folder:
                rows.append(measure(Path(folder), size))
        write_block("performance.md", part, table(rows))
