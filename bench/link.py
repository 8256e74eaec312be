#!/usr/bin/env python3
"""What `cuweld link` adds to links without device code, and how a link grows with its number of archives."""
import argparse
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path


def run(command: list[str], folder: Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def compare(label: str, commands: list[list[str]], folder: Path, runs: int) -> None:
    """Medians of runs that take turns, so that drift touches both alike."""
    rounds = [[run(command, folder) for command in commands] for _ in range(runs)]
    plain, wrapped = (statistics.median(times) * 1000 for times in zip(*rounds))
    print(f"| {label} | {plain:.1f} ms | {wrapped:.1f} ms | {wrapped - plain:+.1f} ms, {wrapped / plain - 1:+.1%} |",
          flush=True)


def make_archives(folder: Path, count: int, members: int) -> None:
    """Each has one function that the program calls, and members that it does not."""
    (folder / "f.cpp").write_text('#include <string>\nextern "C" int f_00000(int n) { return std::to_string(n)[0]; }\n')
    run(["g++", "-O2", "-c", "f.cpp"], folder)
    template = (folder / "f.o").read_bytes()
    for index in range(count):
        names = [f"m{member}.o" for member in range(members)]
        for member, name in enumerate(names):
            (folder / name).write_bytes(template.replace(b"f_00000", f"{chr(102 + member)}_{index:05}".encode()))
        run(["ar", "rcs", f"lib{index}.a", *names], folder)


def make_caller(folder: Path, count: int) -> list[str]:
    declarations = "".join(f'extern "C" int f_{index:05}(int);\n' for index in range(count))
    calls = "".join(f" + f_{index:05}(n)" for index in range(count))
    (folder / "main.cpp").write_text(f"{declarations}int main(int n, char**) {{ return 0{calls}; }}\n")
    run(["g++", "-c", "main.cpp"], folder)
    return ["g++", "main.o", "-L.", *(f"-l{index}" for index in range(count)), "-o", "app"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cuweld", default="cuweld")
    parser.add_argument("--runs", type=int, default=15)
    options = parser.parse_args()
    wrap = [str(Path(shutil.which(options.cuweld) or options.cuweld).resolve()), "link"]
    root = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve().parent.parent
    runtime = [f"-L{root}/lib64", f"-L{root}/lib", "-lcudart_static", "-lrt", "-ldl", "-pthread"]
    print("| link | plain | wrapped | difference |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        make_archives(folder, 1000, members=4)
        (folder / "k.cu").write_text("__global__ void k() {}\n")
        run(["nvcc", "-dc", "k.cu"], folder)
        run(["nvcc", "-dlink", "k.o", "-o", "linked.o"], folder)
        for count in (0, 10, 100, 500, 1000):
            line = make_caller(folder, count)
            compare(f"{count} archives, no device code", [line, wrap + line], folder, options.runs)
            if count >= 100:
                by_hand, wrapped = [*line, "k.o", "linked.o", *runtime], [*wrap, "--separable", *line, "k.o", *runtime]
                compare(f"{count} archives, and a cached device link", [by_hand, wrapped], folder, options.runs)


if __name__ == "__main__":
    main()
