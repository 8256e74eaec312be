#!/usr/bin/env python3
"""Times `cuweld kernels` against `cuobjdump -res-usage` on the toolkit's libraries, with the memory of each."""
import argparse
import shutil
import subprocess
import time
from pathlib import Path


def measure(command: list[str], runs: int) -> str:
    """The best wall time, and the peak memory."""
    best, peak = float("inf"), 0
    for _ in range(runs):
        start = time.perf_counter()
        # A child of this process would count the interpreter's memory too.
        done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE, text=True, check=True)
        best = min(best, time.perf_counter() - start)
        peak = max(peak, int(done.stderr.split()[-1]))
    return f"{best:.2f} s, {peak / 1024:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="*", default=["curand", "cublas", "cublasLt"])
    parser.add_argument("--cuweld", default="cuweld")
    parser.add_argument("--cuobjdump", default="cuobjdump")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    root = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve().parent.parent
    print("| library | size | cuobjdump -res-usage | cuweld kernels | with --json |\n| --- | --- | --- | --- | --- |")
    for name in options.libraries:
        for library in sorted(root.glob(f"lib*/lib{name}.so"))[:1]:
            commands = [[options.cuobjdump, "-res-usage"], [options.cuweld, "kernels"],
                        [options.cuweld, "kernels", "--json"]]
            cells = [measure([*command, str(library)], options.runs) for command in commands]
            print(f"| {name} | {library.stat().st_size / 1e6:.0f} MB | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
