"""Stand-ins for what this machine lacks: a driver, other layouts of the toolkit, a compiler from the future."""
import os
import shlex


def script(box, name, body):
    path = box.write(name, "#!/bin/sh\n" + body + "\n")
    path.chmod(0o755)
    return path


def first_on_path(box, folder):
    box.env["PATH"] = f"{folder}{os.pathsep}{box.env['PATH']}"


def driver(box, capability, cuda):
    script(box, "driver/nvidia-smi", f"""case "$1" in
        *compute_cap*) echo "Some GPU, {capability}, GPU-1234" ;;
        *driver_version*) echo 555.42.02 ;;
        *) echo "| NVIDIA-SMI 555.42.02   Driver Version: 555.42.02   CUDA Version: {cuda}  |" ;;
        esac""")
    box.env.pop("CUDA_VISIBLE_DEVICES", None)
    first_on_path(box, box / "driver")


def toolkit(box, root, version, headers="include"):
    """An nvcc that answers questions, and compiles nothing."""
    nvcc = script(box, f"{root}/bin/nvcc", f"""case "$1" in
        --version) echo "Cuda compilation tools, release {version}, V{version}.89" ;;
        --dryrun) echo '#$ _HERE_='{shlex.quote(str(box / root / "bin"))} >&2 ;;
        *) exit 1 ;;
        esac""")
    box.write(f"{root}/bin/nvcc.profile", "")
    box.write(f"{root}/{headers}/cuda_runtime.h", "")
    return nvcc


def future_gcc(box, name="future/g++"):
    return script(box, name, 'exec /usr/bin/g++ -U__GNUC__ -D__GNUC__=99 "$@"')
