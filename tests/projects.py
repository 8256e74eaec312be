"""What the tests of `cuweld build` share."""
import re
import shlex
import shutil
import textwrap

import pytest

from harness import REPOSITORY

CASES = REPOSITORY / "tests/cases"
GENERATORS = ["Unix Makefiles", pytest.param("Ninja", marks=pytest.mark.slow)]
LEGACY = """
    cmake_minimum_required(VERSION 3.5)
    project(p CXX)
    find_package(CUDA REQUIRED)
    set(CUDA_NVCC_FLAGS -DCOMMON)
"""
NATIVE = """
    cmake_minimum_required(VERSION 3.20)
    project(p CXX CUDA)
"""
KERNEL = "__global__ void kernel(int* out) { *out = 1; }\n"
MAIN = "int main() {}\n"


def require(condition):
    """Source text that compiles only where the preprocessor finds `condition` true."""
    return f"#if !({condition})\n#error unmet\n#endif\n"


def project(box, *parts, **files):
    """Writes src/CMakeLists.txt from `parts`, and a file src/a.cu for an argument a_cu."""
    box.env["CUWELD_CACHE_DIR"] = str(box.root.parent / "shared-cache")
    box.write("src/CMakeLists.txt", "\n".join(textwrap.dedent(part).strip() for part in parts) + "\n")
    for name, text in files.items():
        box.write("src/" + ".".join(name.rsplit("_", 1)), text)


def copy_case(box, name):
    box.env["CUWELD_CACHE_DIR"] = str(box.root.parent / "shared-cache")
    shutil.copytree(CASES / name, box / "src")
    options = CASES / name / "options"
    return options.read_text().split() if options.exists() else []


def build(box, *options, **keywords):
    return box.cuweld("build", "src", "-B", "out", *options, **keywords)


def failing_build(box, *options, **keywords):
    """Newer versions of ninja pass the compiler's status on."""
    done = build(box, *options, status=None, **keywords)
    assert done.returncode != 0, done.text
    return done


def repairs(done):
    return set(re.findall(r"^repaired  ([a-z-]+):", done.text, re.M))


def compiled(done):
    """The names of the sources that a build compiled."""
    return set(re.findall(r"Building \w+ \w+ .*?([\w]+\.(?:cu|cpp|c))\b", done.stdout))


def commands(box, file):
    """Each final command of a source, as words."""
    sections = re.findall(r"^\S.*\n\n  (/.*)\n", box.cuweld("flags", file, "-B", "out").stdout, re.M)
    return [shlex.split(line) for line in sections]


def command(box, file):
    (only,) = commands(box, file)
    return only


def architectures(box, file):
    return [word.split("code=")[-1] for word in command(box, file) if "arch=compute" in word]
