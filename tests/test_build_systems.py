"""The examples of docs/build-systems.md."""
import re
import shutil
import sys

import pytest

from engine import counters
from harness import CUWELD, REPOSITORY, has_gpu, tool

ANSWER = "gain(13) = 40\n" if has_gpu() else "no GPU\n"


@pytest.fixture
def box(box):
    shutil.copytree(REPOSITORY / "examples", box / "examples")
    return box


def compiles(box):
    return sum(counters(box)[name] for name in ("hits", "partial-hits", "misses"))


def check_program_and_dependencies(box, folder, build, touched="gain.h"):
    box.run(*build, cwd=folder)
    assert box.run(box / folder / "app").stdout == ANSWER
    assert "apply_gain" in box.cuweld("kernels", box / folder / "app").stdout
    before, built = compiles(box), (box / folder / "app").stat().st_mtime
    box.run(*build, cwd=folder)
    assert compiles(box) == before >= 2
    for file in (box / "examples/sources").glob(touched):
        file.touch()
    box.run(*build, cwd=folder)
    objects = [file for file in (box / folder).rglob("*.o") if re.search(r"(apply|(?<!other.)gain)", file.name)]
    assert [file.stat().st_mtime > built for file in objects] == [True, True]


def test_make(box):
    check_program_and_dependencies(box, "examples/make", ["make"])


def test_qmake(box):
    (box / "out").mkdir()
    features = CUWELD.parent.parent / "share/cuweld/qmake"
    box.write("examples/sources/other/gain.cu", "constexpr int pair[] = {PAIR};\nstatic_assert(pair[1] == 2);\n")
    box.run(tool("qmake6"), "../examples/qmake", "-after", "CUDA_SOURCES += ../sources/other/gain.cu",
            "DEFINES += PAIR=1,2",
            cwd="out", env={"QMAKEFEATURES": str(features)})
    check_program_and_dependencies(box, "out", ["make"])


def test_meson(box):
    box.run(tool("meson"), "setup", "out", "examples/meson", "--native-file", "examples/meson/cuweld.ini")
    # Older Meson asks nvcc for no dependency file.
    check_program_and_dependencies(box, "out", ["ninja"], touched="*.cu")


@pytest.mark.gpu
def test_pytorch(box):
    pytest.importorskip("torch")
    for hits in (0, 1):
        env = {"PYTORCH_NVCC": "cuweld nvcc", "TORCH_EXTENSIONS_DIR": str(box / f"extensions{hits}")}
        assert box.run(sys.executable, "examples/pytorch/run.py", env=env).stdout.endswith("[0.0, 2.0, 4.0, 6.0]\n")
        assert counters(box)["hits"] == hits
