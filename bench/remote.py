"""Times a hit from a Redis on this machine, beside compiling and sccache, and measures what is stored.

    remote.py [WORKLOAD...]

Each hit starts with an empty local cache, in another checkout. sccache is given its best case, the same checkout.
"""
import os
import resource
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import CUWELD, REPOSITORY, seconds, shown, table, tool

ARCHITECTURES = [f"-gencode=arch=compute_{number},code=sm_{number}" for number in (75, 80, 86, 90)]
COMPILE = ["nvcc", *ARCHITECTURES, "-c", "a.cu", "-o", "a.o"]
RUNS = 5


def start_redis(folder: Path) -> tuple["subprocess.Popen[bytes]", int]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = subprocess.Popen(["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""], cwd=folder,
                              executable=Path(tool("redis-check-rdb", "peers")).resolve(), stdout=subprocess.DEVNULL)
    while subprocess.run(["redis-cli", "-h", "127.0.0.1", "-p", str(port), "ping"], capture_output=True).returncode:
        time.sleep(0.05)
    return server, port


def checkout(folder: Path, workload: str) -> Path:
    (folder / ".git").mkdir(parents=True)
    shutil.copy(REPOSITORY / f"bench/workloads/{workload}.cu", folder / "a.cu")
    return folder


def counter(name: str, env: dict[str, str]) -> int:
    done = subprocess.run([CUWELD, "cache", "stats"], env={**os.environ, **env}, capture_output=True, text=True)
    return next((int(line.split()[1]) for line in done.stdout.splitlines() if line.split()[0] == name), 0)


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cuweld_figures(workload: str, root: Path, address: str) -> dict[str, str]:
    env = {"CUWELD_REMOTE": address, "CUWELD_REMOTE_TIMEOUT": "60", "TMPDIR": str(root)}
    writer = {**env, "CUWELD_REMOTE_WRITE": "1", "CUWELD_CACHE_DIR": str(root / "writer-cache")}
    before = cpu_of_children()
    cold = seconds([CUWELD, *COMPILE], checkout(root / "writer", workload), writer)
    figures = {"compiling": shown(cold), "compiling, CPU time": shown(cpu_of_children() - before),
               "uploaded, with every step": f"{counter('remote-bytes-written', writer) / 1e6:.2f} MB"}

    folder = checkout(root / "reader", workload)
    readers = [{**env, "CUWELD_CACHE_DIR": str(root / f"cache-{run}")} for run in range(RUNS)]
    figures["remote hit, first on a machine"] = shown(min(seconds([CUWELD, *COMPILE], folder, one) for one in readers))
    assert all(counter("remote-hits", reader) == 1 for reader in readers)
    assert (folder / "a.o").read_bytes() == (root / "writer/a.o").read_bytes()
    figures["downloaded by a hit"] = f"{counter('remote-bytes-read', readers[0]) / 1e6:.2f} MB"
    figures["local hit after it"] = shown(min(seconds([CUWELD, *COMPILE], folder, readers[0]) for _ in range(50)))

    # A tiny compile leaves the compilers' digests in a cache, as any earlier compile on the machine would have.
    (folder / "tiny.cu").write_text("")
    seasoned = root / "seasoned"
    seconds([CUWELD, "nvcc", "-c", "tiny.cu"], folder, {"CUWELD_CACHE_DIR": str(seasoned), "TMPDIR": str(root)})
    caches = [shutil.copytree(seasoned, root / f"seasoned-{run}") for run in range(RUNS)]
    later = min(seconds([CUWELD, *COMPILE], folder, {**env, "CUWELD_CACHE_DIR": str(cache)}) for cache in caches)
    return {**figures, "remote hit, later files": shown(later)}


def sccache_hit(workload: str, root: Path, address: str) -> str:
    sccache = tool("sccache", "peers")
    env = {"SCCACHE_REDIS_ENDPOINT": address, "SCCACHE_SERVER_UDS": str(root / "socket")}
    folder = checkout(root / "sccache", workload)
    quietly = {**os.environ, **env}
    subprocess.run([sccache, "--start-server"], env=quietly, check=True, stdout=subprocess.DEVNULL,
                   stderr=subprocess.DEVNULL)
    try:
        seconds([sccache, *COMPILE], folder, env)
        seconds([sccache, "--zero-stats"], folder, env)
        best = min(seconds([sccache, *COMPILE], folder, env) for _ in range(RUNS))
        statistics = subprocess.run([sccache, "--show-stats"], env=quietly, capture_output=True, text=True).stdout
        assert "redis" in statistics and ["Cache", "misses", "0"] in map(str.split, statistics.splitlines()), statistics
        return shown(best)
    finally:
        seconds([sccache, "--stop-server"], folder, env)


def measure(workload: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as name:
        server, port = start_redis(Path(name))
        try:
            address = f"redis://127.0.0.1:{port}"
            figures = cuweld_figures(workload, Path(name), address)
            print(workload, figures, f"load {os.getloadavg()[0]:.1f}", file=sys.stderr)
            return {**figures, "sccache's hit": sccache_hit(workload, Path(name), address),
                    "load average": f"{os.getloadavg()[0]:.1f}"}
        finally:
            server.kill()
            server.wait()


if __name__ == "__main__":
    workloads = sys.argv[1:] or ["small", "thrust", "templates"]
    columns = [measure(workload) for workload in workloads]
    print(table([["", *workloads], *[[row, *[column[row] for column in columns]] for row in columns[0]]]))
