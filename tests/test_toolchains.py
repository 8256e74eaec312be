import json
import re

import pytest

import fakes
from harness import CUWELD, installed, tool, toolkit_root


@pytest.fixture
def bare(box):
    """A machine on which only what the test sets up is to be found."""
    box.env = {name: value for name, value in box.env.items() if not name.startswith(("CUDA", "CONDA", "VIRTUAL"))}
    box.env.update(PATH=str(box / "bin"), HOME=str(box / "home"), CUWELD_TOOLKIT_PATH=str(box / "kits"))
    return box


def toolkits(box, **env):
    return json.loads(box.cuweld("toolchains", "--json", env=env).stdout)["toolkits"]


@pytest.mark.parametrize("version", ["12.0", "12.9", "13.2", "default"])
def test_a_real_toolkit_is_described_as_its_nvcc_describes_itself(box, version):
    root = toolkit_root() if version == "default" else installed(f"cuda-{version}")
    found = toolkits(box, CUDA_PATH=str(root))[0]
    assert f"V{found['version']}\n" in box.run(root / "bin/nvcc", "--version").stdout
    assert set(found["architectures"]) == set(re.findall(r"'sm_(\w+)'", box.run(found["nvcc"], "--help").stdout))
    assert box.run("ls", found["library_directory"]).stdout.count("libcudart_static.a") == 1
    # The stated limit is where the toolkit's own header starts to refuse.
    for gcc, status in (found["newest_host_gcc"], 0), (found["newest_host_gcc"] + 1, 1):
        box.run("g++", "-E", "-xc++", "-D__CUDACC__", "-U__GNUC__", f"-D__GNUC__={gcc}",
                f"{found['include_directory']}/crt/host_config.h", status=status)


def test_each_layout_is_found_once(bare):
    fakes.toolkit(bare, "usr/lib/nvidia-cuda-toolkit", "11.8", headers="../../include")
    fakes.script(bare, "bin/nvcc", f'exec {bare / "usr/lib/nvidia-cuda-toolkit/bin/nvcc"} "$@"')
    fakes.toolkit(bare, "env", "12.4", headers="targets/x86_64-linux/include")
    bare.write("env/conda-meta/history", "")
    fakes.toolkit(bare, "v[1]/lib/python3.12/site-packages/nvidia/cu13", "13.1")
    fakes.toolkit(bare, "kits/old", "10.2")
    fakes.toolkit(bare, "kits/new", "12.6", headers="targets/x86_64-linux/include")
    bare.write("kits/new/targets/sbsa-linux/include/cuda_runtime.h", "")
    bare.write("kits/new/samples/common/inc/helper_cuda.h", "")
    (bare / "kits/link").symlink_to("new")
    found = toolkits(bare, CONDA_PREFIX=str(bare / "env"), VIRTUAL_ENV=str(bare / "v[1]"))
    assert [(kit["version"], kit["layout"]) for kit in found] == [
        ("11.8.89", "debian"), ("12.4.89", "conda"), ("13.1.89", "wheels"), ("12.6.89", "installer"),
        ("10.2.89", "installer")]
    assert found[0]["include_directory"] == str(bare / "usr/include")
    assert (found[3]["cross_targets"], found[3]["samples"]) == (["sbsa-linux"], str(bare / "kits/new/samples"))
    assert (found[4]["architectures"][0], found[4]["architectures"][-1], found[4]["newest_host_gcc"]) == ("30", "75", 8)


def test_conda_environments_are_searched_without_activation(bare):
    fakes.toolkit(bare, "elsewhere", "12.1")
    bare.write("home/.conda/environments.txt", f"{bare / 'gone'}\n{bare / 'elsewhere'}\n")
    del bare.env["CUWELD_TOOLKIT_PATH"]
    assert str(bare / "elsewhere") in [kit["root"] for kit in toolkits(bare)]


@pytest.mark.parametrize("variable", ["CUDACXX", "CUDAToolkit_ROOT", "CUDA_PATH", "CUDA_BIN_PATH", "CUDA_HOME"])
def test_a_variable_wins_over_path(bare, variable):
    fakes.first_on_path(bare, fakes.toolkit(bare, "a", "12.2").parent)
    nvcc = fakes.toolkit(bare, "b", "12.1")
    value = {"CUDACXX": nvcc, "CUDA_BIN_PATH": nvcc.parent}.get(variable, bare / "b")
    assert [kit["found_by"] for kit in toolkits(bare, **{variable: str(value)})] == [variable, "PATH"]
    assert [kit["found_by"] for kit in toolkits(bare, **{variable: str(bare / "gone")})] == ["PATH"]


def test_a_link_to_cuweld_is_no_toolkit(bare):
    (bare / "bin").mkdir()
    (bare / "bin/nvcc").symlink_to(CUWELD)
    assert "no CUDA toolkit was found" in bare.cuweld("toolchains", status=1).stderr


def test_only_pairs_that_work_are_listed(box):
    fakes.first_on_path(box, fakes.future_gcc(box).parent)
    found = toolkits(box, CUDA_PATH=str(installed("cuda-13.2")))[0]
    assert "/usr/bin/g++" in found["host_compilers"] and str(box / "future/g++") not in found["host_compilers"]
    clang = str(tool("clang++-22"))
    assert clang in found["clang_compilers"] and clang not in found["host_compilers"]
