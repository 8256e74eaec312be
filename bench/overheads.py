"""What cuweld costs where it cannot save, and what it saves on a device link and on configuring."""
import os
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Callable

from edit_loop import ARCHITECTURES
from measuring import CUWELD, REPOSITORY, seconds, shown, table, tool, write_block

WORKLOADS = REPOSITORY / "bench/workloads"


def full_build(workload: str, files_per_core: int, pairs: int, root: Path) -> list[str]:
    """The median pair of runs, since a machine's speed drifts by more than what is measured here."""
    files = files_per_core * len(os.sched_getaffinity(0))
    rules = ["rule cuda", f"  command = $$LAUNCHER nvcc {' '.join(ARCHITECTURES)} -c $in -o $out"]
    for number in range(files):  # Distinct kernels, so that no file reuses another's steps.
        (root / f"{number}.cu").write_text((WORKLOADS / f"{workload}.cu").read_text().replace("1.5f", f"{number}.5f"))
        rules.append(f"build {number}.o: cuda {number}.cu")
    (root / "build.ninja").write_text("\n".join(rules) + "\n")

    def build(launcher: str, run: int) -> float:
        seconds(["ninja", "-t", "clean"], root, {})
        return seconds(["ninja"], root, {"LAUNCHER": launcher, "CUWELD_CACHE_DIR": str(root / f"cache{run}")})

    runs = sorted(((build(CUWELD, run), build("", run)) for run in range(pairs)), key=lambda pair: pair[0] / pair[1])
    ours, theirs = runs[pairs // 2]
    return [f"A cold build of {files} files like `{workload}`", shown(ours), shown(theirs), f"{ours / theirs - 1:+.1%}"]


def device_link(root: Path) -> list[str]:
    env = {"CUWELD_CACHE_DIR": str(root / "cache")}
    nvcc = tool("nvcc", "cuda-13.2")  # Not every installation has the parts for link-time optimisation.
    seconds([nvcc, "-dc", "-dlto", "-arch=sm_90", WORKLOADS / "templates.cu", "-o", "a.o"], root, env)
    link = [nvcc, "-dlink", "-dlto", "-arch=sm_90", "a.o", "-o", "link.o"]
    theirs = seconds(link, root, env)
    ours = min(seconds([CUWELD, *link], root, env) for _ in range(4))
    return ["A repeated `-dlto` device link", shown(ours), shown(theirs), f"{theirs / ours:,.0f}×"]


def configure(root: Path) -> list[str]:
    shutil.copy(WORKLOADS / "small.cu", root)
    (root / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.24)\nproject(p CUDA)\nadd_library(p small.cu)\n")
    hook = f"-DCMAKE_PROJECT_TOP_LEVEL_INCLUDES={Path(CUWELD).parent.parent}/share/cuweld/cmake/cuweld.cmake"
    env = {"CUWELD_CACHE_DIR": str(root / "cache")}
    theirs = min(seconds(["cmake", "-G", "Ninja", "-B", f"stock{run}"], root, env) for run in range(2))
    ours = min(seconds(["cmake", "-G", "Ninja", "-B", f"ours{run}", hook], root, env) for run in range(3))
    return ["Configuring a fresh folder of a native project", shown(ours), shown(theirs), f"{theirs / ours:.1f}×"]


def memory_of_a_hit(root: Path) -> list[str]:
    words = [CUWELD, "nvcc", *ARCHITECTURES, "-c", str(WORKLOADS / "thrust.cu")]
    env = {**os.environ, "CUWELD_CACHE_DIR": str(root / "cache")}
    seconds(words, root, env)
    kilobytes = subprocess.run(["time", "-f", "%M", *words], cwd=root, env=env, check=True, capture_output=True).stderr
    return ["Peak memory of a hit on thrust", f"{int(kilobytes) / 1000:.1f} MB", "", ""]


if __name__ == "__main__":
    rows = [["", "cuweld", "without", "ratio"]]
    measures: list[Callable[[Path], list[str]]] = [
        partial(full_build, "small", 3, 9), partial(full_build, "templates", 1, 3), configure, memory_of_a_hit,
        device_link]
    for measure in measures:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(measure(Path(folder)))
    write_block("performance.md", "overheads", table(rows))
