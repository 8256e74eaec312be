#!/usr/bin/env python3
"""Times `cuweld kernels` against `cuobjdump -res-usage` on the toolkit's libraries, with the memory of each."""
import argparse
import subprocess
import time

from measuring import CUWELD, table, tool, toolkit_root, write_block


def measure(command: list[str], runs: int) -> str:
    """The best wall time, and the peak memory."""
    best, peak = float("inf"), 0
    for _ in range(runs):
        start = time.perf_counter()
        # A child of this process would count the interpreter's memory too.
        done = subprocess.run([tool("time", ""), "-f", "%M", *command], stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE, text=True, check=True)
        best = min(best, time.perf_counter() - start)
        peak = max(peak, int(done.stderr.split()[-1]))
    return f"{best:.2f} s, {peak / 1024:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="*", default=["curand", "cublas"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--write", action="store_true", help="put the table in docs/kernels.md")
    options = parser.parse_args()
    root = toolkit_root()
    commands = [[tool("cuobjdump", "inspect"), "-res-usage"], [CUWELD, "kernels"], [CUWELD, "kernels", "--json"]]
    rows = [["library", "size", "cuobjdump -res-usage", "cuweld kernels", "with --json"]]
    for name in options.libraries:
        for library in sorted(root.glob(f"lib*/lib{name}.so"))[:1]:
            cells = [measure([*command, str(library)], options.runs) for command in commands]
            rows.append([name, f"{library.stat().st_size / 1e6:.0f} MB", *cells])
    print(table(rows))
    if options.write:
        write_block("kernels.md", "speed", table(rows))


if __name__ == "__main__":
    main()
