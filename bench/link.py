#!/usr/bin/env python3
"""What `cuweld link` adds to links without device code, and how that grows with the number of archives."""
import argparse
import resource
import tempfile
from pathlib import Path

from measuring import CUWELD, seconds, shown, table, write_block


def run(command: list[str], folder: Path) -> float:
    """The CPU time of the command and all that it starts, which other work on the machine hardly changes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds(command, folder, {"CUWELD_CACHE_DIR": str(folder / "cache")})
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(label: str, line: list[str], folder: Path, runs: int) -> list[str]:
    """The wrapper's share is timed with `true` for the linker, since a link varies by more than that share."""
    idle = ["true", *line[1:]]
    link = min(run(line, folder) for _ in range(runs))
    wrapped, bare = (min(run(command, folder) for _ in range(runs * 2))
                     for command in ([CUWELD, "link", *idle], idle))
    return [label, shown(link), shown(wrapped - bare), f"{(wrapped - bare) / link:.1%}"]


def make_archives(folder: Path, count: int, members: int) -> None:
    """Each has one function that the program calls, and members that it does not."""
    (folder / "f.cpp").write_text('#include <string>\nextern "C" int f_00000(int n) { return std::to_string(n)[0]; }\n')
    run(["g++", "-O2", "-c", "f.cpp"], folder)
    template = (folder / "f.o").read_bytes()
    names = [f"m{member}.o" for member in range(members)]
    for member, name in enumerate(names):
        (folder / name).write_bytes(template.replace(b"f_00000", f"{chr(102 + member)}_00000".encode()))
    run(["ar", "rcs", "first.a", *names], folder)
    archive = (folder / "first.a").read_bytes()
    for index in range(count):
        (folder / f"lib{index}.a").write_bytes(archive.replace(b"_00000\0", f"_{index:05}\0".encode()))


def make_large_archive(folder: Path, members: int) -> str:
    """The worst case: the linker reads only its index, and the wrapper every member's section names."""
    run(["ar", "qcs", "large.a", *["f.o"] * members], folder)
    return "large.a"


def make_caller(folder: Path, count: int) -> list[str]:
    declarations = "".join(f'extern "C" int f_{index:05}(int);\n' for index in range(count))
    calls = "".join(f" + f_{index:05}(n)" for index in range(count))
    (folder / "main.cpp").write_text(f"{declarations}int main(int n, char**) {{ return 0{calls}; }}\n")
    run(["g++", "-c", "main.cpp"], folder)
    return ["g++", "main.o", "-L.", *(f"-l{index}" for index in range(count)), "-o", "app"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--write", action="store_true", help="put the table in docs/linking.md")
    options = parser.parse_args()
    rows = [["link", "plain g++", "cuweld adds", "share"]]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        make_archives(folder, 1000, members=4)
        (folder / "k.cu").write_text("__global__ void k() {}\n")
        run(["nvcc", "-dc", "k.cu"], folder)
        for count in (0, 10, 100, 1000):
            rows.append(compare(f"{count:,} archives", make_caller(folder, count), folder, options.runs))
        line = [*make_caller(folder, 1), make_large_archive(folder, 2000)]
        rows.append(compare("an unused archive of 2,000 members", line, folder, options.runs))
        for count in (10, 100, 1000):
            line = [CUWELD, "link", "true", *make_caller(folder, count)[1:], "k.o"]
            added = min(run(line, folder) for _ in range(options.runs + 1))
            rows.append([f"{count:,} archives and a cached device link", "", shown(added), ""])
    print(table(rows))
    if options.write:
        write_block("linking.md", "cost", table(rows))


if __name__ == "__main__":
    main()
