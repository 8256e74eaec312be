"""What the tests of the compile engine share."""
import json

KERNEL = "__global__ void kernel(int* out) { *out = %s; }\n"
# Its include guard keeps the C++ library out, which makes a compile five times quicker.
LEAN = ["-D__CUDA_RUNTIME_H__", "-include", "cuda_runtime_api.h"]
TWO_ARCHITECTURES = ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=[sm_90,compute_90]"]
VERIFY = {"CUWELD_VERIFY": "1"}


def ptx(box, *flags, source="a.cu", cwd=".", **options):
    """The quickest compile that goes through the cache."""
    box.cuweld("nvcc", "-ptx", *LEAN, *flags, source, "-o", "a.ptx", cwd=cwd, **options)
    return (box / cwd / "a.ptx").read_text()


def compiled(box, *flags, source="a.cu", cwd=".", nvcc="nvcc", **options):
    box.cuweld(nvcc, "-c", "--no-compress", *flags, source, "-o", "a.o", cwd=cwd, **options)
    return (box / cwd / "a.o").read_bytes()


def counters(box):
    return json.loads(box.cuweld("cache", "stats", "--json").stdout)["counters"]


def why(box, file="a.cu"):
    return box.cuweld("cache", "why", file).stdout


def was_hit(box, file="a.cu"):
    return "the whole result came from the cache" in why(box, file)


def steps_run(box, file="a.cu"):
    """The steps of the last compile that were not reused, apart from the preprocessor."""
    lines = [line.strip()[5:] for line in why(box, file).splitlines() if line.strip().startswith("ran: ")]
    return {name for line in lines for name in line.split(", ") if not name.startswith("preprocess")}
