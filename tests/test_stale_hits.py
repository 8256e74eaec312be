"""Each test changes one thing that can reach an output, and looks for the change in it."""
import os
import shutil

import pytest

from engine import (KERNEL, LEAN, TWO_ARCHITECTURES, VERIFY, compiled, own_schedule, ptx, shimmed_nvcc, steps_run,
                    was_hit, why)
from harness import tool

OLD, NEW = "710001", "710002"


def settle(box, *flags, **options):
    """Compiles until it is a hit, so that the next compile has a stored result to be misled by."""
    assert OLD in ptx(box, *flags, **options) and OLD in ptx(box, *flags, **options)
    assert was_hit(box, os.path.join(options.get("cwd", "."), "a.ptx"))


def knob(box, path, value):
    return box.write(path, f"#define N {value}\n")


@pytest.mark.parametrize("include, old, new", [
    ("#include <knob.h>", "second/knob.h", "first/knob.h"),
    ("#include <knob.h>", "second/knob.h", "missing/knob.h"),
    ("#include <deep/knob.h>", "second/deep/knob.h", "first/deep/knob.h"),
    ('#include "knob.h"', "second/knob.h", "knob.h"),
    ('#include "sub/outer.h"', "second/knob.h", "sub/knob.h"),
    ('#define NAME "knob.h"\n#include NAME', "second/knob.h", "knob.h"),
    ("#include <next.h>", "second/next.h", "missing/next.h"),
])
def test_a_header_that_appears_earlier_in_the_search(box, include, old, new):
    box.write("a.cu", include + "\n" + KERNEL % "N")
    box.write("sub/outer.h", '#include "knob.h"\n')
    box.write("first/next.h", "#include_next <next.h>\n")
    flags = ["-Ifirst", "-Imissing", "-Isecond"]
    knob(box, old, OLD)
    settle(box, *flags)
    knob(box, new, NEW)
    assert NEW in ptx(box, *flags) and "appeared where the compiler looks" in why(box)


def test_a_header_that_shadows_one_already_included(box):
    box.write("a.cu", '#include <knob.h>\n#include "sub/outer.h"\n' + KERNEL % "N")
    box.write("sub/outer.h", '#include "knob.h"\n')
    box.write("inc/knob.h", f"#pragma once\n#define N {OLD}\n")
    settle(box, "-Iinc")
    box.write("sub/knob.h", f"#undef N\n#define N {NEW}\n")
    assert NEW in ptx(box, "-Iinc")


def test_a_copy_that_pragma_once_passed_over(box):
    box.write("a.cu", '#include "one/knob.h"\n#include "two/knob.h"\n' + KERNEL % "N")
    box.write("one/knob.h", f"#pragma once\n#undef N\n#define N {OLD}\n")
    shutil.copytree(box / "one", box / "two")
    settle(box)
    box.write("two/knob.h", f"#pragma once\n#undef N\n#define N {NEW}\n")
    assert NEW in ptx(box)


@pytest.mark.parametrize("test", ["__has_include(<flag.h>)", 'HAS("flag.h")', "__has_include(NAME)",
                                  "!__has_include(<gone.h>)"])
def test_has_include(box, test):
    box.write("a.cu", f"#define HAS(x) __has_include(x)\n#define NAME <flag.h>\n#if {test}\n#define N {NEW}\n"
                      f"#else\n#define N {OLD}\n#endif\n" + KERNEL % "N")
    box.write("inc/gone.h", "")
    assert OLD in ptx(box, "-Iinc")
    (box / "inc/gone.h").rename(box / "inc/flag.h")
    assert NEW in ptx(box, "-Iinc")


def test_an_edit_that_keeps_size_and_time(box):
    box.write("a.cu", '#include "knob.h"\n' + KERNEL % "N")
    os.utime(knob(box, "knob.h", OLD), (1e9, 1e9))
    settle(box)
    os.utime(knob(box, "knob.h", NEW), (1e9, 1e9))
    assert NEW in ptx(box)


def test_links_that_change_or_come_to_life(box):
    box.write("a.cu", "#include <knob.h>\n" + KERNEL % "N")
    knob(box, "v1/knob.h", OLD)
    knob(box, "v2/knob.h", NEW)
    (box / "current").symlink_to("v1")
    (box / "first").mkdir()
    (box / "first/knob.h").symlink_to("../later/knob.h")
    settle(box, "-Ifirst", "-Icurrent")
    (box / "current").unlink()
    (box / "current").symlink_to("v2")
    assert NEW in ptx(box, "-Ifirst", "-Icurrent")
    knob(box, "later/knob.h", "710003")
    assert "710003" in ptx(box, "-Ifirst", "-Icurrent")


@pytest.mark.parametrize("variable, value", [("NVCC_APPEND_FLAGS", "-I%s"), ("NVCC_PREPEND_FLAGS", "-I%s"),
                                             ("CPATH", "%s"), ("INCLUDES", "-I%s")])
def test_the_environment(box, variable, value):
    box.write("a.cu", "#include <knob.h>\n" + KERNEL % "N")
    for number in (OLD, NEW):
        knob(box, f"{number}/knob.h", number)
        assert number in ptx(box, env={variable: value % number})


def test_an_options_file_within_an_options_file(box):
    box.write("a.cu", KERNEL % "N")
    box.write("outer", "-optf inner\r\n")
    for number in (OLD, NEW):
        box.write("inner", f"-DN={number}")
        assert number in ptx(box, "-optf", "outer")


def test_a_pre_included_header_that_appears_in_the_current_folder(box):
    box.write("a.cu", KERNEL % "N")
    knob(box, "inc/knob.h", OLD)
    settle(box, "-Iinc", "-include", "knob.h")
    knob(box, "knob.h", NEW)
    assert NEW in ptx(box, "-Iinc", "-include", "knob.h")


def test_the_time_of_a_file(box):
    source = box.write("a.cu", "__device__ char stamp[] = __TIMESTAMP__;\n")
    results = set()
    for seconds in (1e9, 1.5e9):
        os.utime(source, (seconds, seconds))
        results.add(ptx(box))
    assert len(results) == 2


def test_a_file_that_the_assembler_reads(box):
    box.write("a.cu", KERNEL % 1 + 'asm(".data\\n.incbin \\"blob\\"\\n.text");\n')
    for word in (b"first-blob", b"other-blob"):
        box.write("blob", word)
        assert word in compiled(box)


def test_lines_inside_a_raw_string(box):
    for text in (b"one\n# 1 \"x\"\n\ntwo", b"one\n# 2 \"x\"\ntwo"):
        box.write("a.cu", b'const char* text = R"(' + text + b')";\n')
        assert text in compiled(box)


def test_a_branch_that_only_one_pass_takes(box):
    for host, device in ((b"host-one", OLD), (b"host-two", OLD), (b"host-two", NEW)):
        box.write("a.cu", f'#ifndef __CUDA_ARCH__\nconst char* text = "{host.decode()}";\n'
                  f"#elif __CUDA_ARCH__ == 900\n#define N {device}\n#endif\n"
                  "#ifndef N\n#define N 1\n#endif\n" + KERNEL % "N")
        result = compiled(box, *TWO_ARCHITECTURES)
        assert host in result and device.encode() in result


@pytest.mark.parametrize("flags, code", [
    ([], KERNEL % "__builtin_LINE()" + "int line() { return __builtin_LINE(); }\n"),
    (["-g"], KERNEL % 1), (["-lineinfo"], KERNEL % 1), (["-G"], KERNEL % 1),
    (["-Xcompiler", "-fsanitize=undefined"], "int add(int a) { return a + 1; }\n"),
], ids=["builtin", "g", "lineinfo", "G", "ubsan"])
def test_moved_lines_where_they_reach_the_object(box, flags, code):
    os.utime(box.write("a.cu", code), (1e9, 1e9))
    before = compiled(box, *flags)
    os.utime(box.write("a.cu", "// note\n" * 3 + code), (1e9, 1e9))
    assert compiled(box, *flags, env=VERIFY) != before


def test_an_assert_of_a_newer_glibc(box):
    code = """extern "C" __host__ __device__ void report(const char*, const char*, int, const char*);
        #define check() report("text", __builtin_FILE (), __builtin_LINE (), __extension__ __PRETTY_FUNCTION__)
        %s__global__ void kernel() { check(); }
        %svoid host() { check(); }%s
        """
    for above_both, above_host, below in (("", "", ""), ("\n", "", ""), ("\n", "\n", ""), ("\n", "\n", "\n// note")):
        box.write("a.cu", (code % (above_both, above_host, below) + "int last;\n").encode())
        compiled(box, "-rdc=true", env={**own_schedule(box, 64), **VERIFY})
    assert steps_run(box) == set()


def test_a_system_folder_that_is_a_link(box):
    box.write("a.cu", "#include <knob.h>\n" + KERNEL % "N")
    for number in (OLD, NEW):
        knob(box, f"{number}/knob.h", number)
        (box / "a-long-link").unlink(missing_ok=True)
        (box / "a-long-link").symlink_to(number)
        assert number in ptx(box, "-isystem", box / "a-long-link")


def test_the_source_time_that_ptxas_records(box):
    source = box.write("a.cu", KERNEL % 1)
    before = compiled(box, "-lineinfo")
    os.utime(source, (1e9, 1e9))
    assert compiled(box, "-lineinfo", env=VERIFY) != before


def test_a_host_warning_keeps_its_line(box):
    for lines, flags in ((0, []), (4, ["-Xcompiler", "-Wunused-parameter"]), (7, ["-Xcompiler", "-Wunused-parameter"])):
        box.write("a.cu", "// note\n" * lines + "int ignores(int parameter) { return 1; }\n")
        said = box.cuweld("nvcc", *LEAN, "-c", "a.cu", *flags).stderr
        assert (f"a.cu:{lines + 1}:" in said) == bool(flags)


@pytest.mark.parametrize("code, flags", [
    ("__device__ char path[] = __FILE__;", []),
    ("__device__ const char* path() { return __builtin_FILE(); }\n" + KERNEL % "(long)path()", []),
    (KERNEL % 1, ["-lineinfo"]),
    ("__device__ char path[] = __FILE__;", ["-Xcompiler", "-fmacro-prefix-map={box}=."]),
], ids=["FILE", "builtin", "lineinfo", "prefix-map"])
def test_a_path_that_is_part_of_the_result(box, code, flags):
    flags = [flag.format(box=box.root) for flag in flags]
    results = set()
    for checkout in ("one", "two"):
        box.write(f"{checkout}/.git", "")
        results.add(ptx(box, *flags, source=box.write(f"{checkout}/a.cu", code + "\n"), cwd=checkout))
    assert len(results) == 2


@pytest.mark.parametrize("how", ["CPATH", "Xcompiler", "absolute"])
def test_a_second_checkout_that_reads_the_first_ones_header(box, how):
    header = box / "one/inc/knob.h"
    for checkout in ("one", "two"):
        box.write(f"{checkout}/.git", "")
        box.write(f"{checkout}/a.cu", f'#include "{header if how == "absolute" else "knob.h"}"\n' + KERNEL % "N")
        knob(box, f"{checkout}/inc/knob.h", OLD)
    flags = ["-Xcompiler", f"-I{header.parent}"] if how == "Xcompiler" else []
    env = {"CPATH": str(header.parent)} if how == "CPATH" else {}
    settle(box, *flags, cwd="one", env=env)
    knob(box, header, NEW)
    assert NEW in ptx(box, *flags, cwd="two", env=env)


def test_a_header_that_only_the_host_half_includes(box):
    box.write("a.cu", KERNEL % 1)
    compiled(box, "-Iinc")
    box.write("inc/fatbinary_section.h", '#include_next <fatbinary_section.h>\nconst char* mark = "shadowed";\n')
    assert b"shadowed" in compiled(box, "-Iinc")


def test_another_host_compiler_on_the_path(box):
    box.write("a.cu", f"#ifndef N\n#define N {OLD}\n#endif\n" + KERNEL % "N")
    settle(box)
    for number in (NEW, "710003"):
        box.write("bin/gcc", f'#!/bin/sh\nexec {shutil.which("gcc")} -DN=$NUMBER "$@"\n').chmod(0o755)
        assert number in ptx(box, env={"PATH": f"{box / 'bin'}:{box.env['PATH']}", "NUMBER": number})


def test_a_toolkit_replaced_in_place(box):
    box.write("a.cu", "__global__ void kernel(float* x) { x[0] = x[1] * x[2] + x[3]; }\n")
    assert "fma" in ptx(box, nvcc=shimmed_nvcc(box, cicc=""))
    assert "fma" not in ptx(box, nvcc=shimmed_nvcc(box, cicc='set -- $(echo "$@" | sed s/-fmad=1/-fmad=0/)'))


def test_one_source_twice_in_a_device_link(box):
    box.write("a.cu", "static " + KERNEL % 1 + "static void* keep = (void*)kernel;\n")
    for name in ("one.o", "two.o"):
        box.cuweld("nvcc", *LEAN, "-w", "-dc", "a.cu", "-o", name)
    box.cuweld("nvcc", "-dlink", "one.o", "two.o", "-o", "link.o")
    assert box.run("nm", "link.o").stdout.count(" T __cudaRegisterLinkedBinary_") == 2


@pytest.mark.parametrize("change", [lambda data: data, lambda data: data.replace(b"710001", b"710002"),
                                    lambda data: data[:-1]], ids=["equal", "same-size", "cut"])
def test_an_output_that_is_there_is_kept_only_if_it_is_equal(box, change):
    box.write("a.cu", KERNEL % "710001")
    first = ptx(box)
    output = box.write("a.ptx", change(first.encode()))
    os.utime(output, (1e9, 1e9))
    assert ptx(box) == first and was_hit(box)
    assert output.stat().st_mtime >= (box / "a.cu").stat().st_mtime


def test_only_the_host_compiler_is_looked_for_on_path(box):
    box.write("a.cu", KERNEL % 1)
    compiled(box)
    box.env["PATH"] = f"{box / 'bin'}:{box.env['PATH']}"
    for name, hit in ("ptxas", True), ("gcc", False):
        box.write(f"bin/{name}", f'#!/bin/sh\nexec {tool(name)} "$@"\n').chmod(0o755)
        compiled(box)
        assert was_hit(box) == hit
