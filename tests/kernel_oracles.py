"""What other tools say about kernels, to hold cuweld's figures against."""
import json
import re

RESERVED_SHARED = 1024


def figures(box, *words, **options):
    return json.loads(box.cuweld("kernels", "--json", *words, **options).stdout)["kernels"]


def comparable(kernels):
    return {(k["mangled"], k["arch"], k["registers"], k["stack"], k["shared"], k["local"], k["constant"],
             k["compiler_constant"]) for k in kernels}


def cuobjdump_figures(text):
    """The kernels of `cuobjdump -res-usage`, as comparable() gives them."""
    found, arch = set(), None
    for match in re.finditer(r"arch = (\w+)|Function (\S+):\n(.*)", text):
        if match[1]:
            arch = match[1]
            continue
        used = dict(item.split(":") for item in match[3].split())
        if "CONSTANT[0]" not in used:
            continue
        shared = int(used["SHARED"])
        if shared and int(re.search(r"\d+", arch)[0]) >= 90:
            shared -= RESERVED_SHARED
        other_banks = sum(int(size) for name, size in used.items() if re.fullmatch(r"CONSTANT\[[1-9]\d*\]", name))
        found.add((match[2], arch, int(used["REG"]), None if used["STACK"] == "UNKNOWN" else int(used["STACK"]), shared,
                   int(used["LOCAL"]), int(used["CONSTANT[0]"]), other_banks))
    return found


def ptxas_spills(text):
    """Bytes stored and loaded, by mangled name and architecture, from `ptxas -v`."""
    pattern = r"entry function '(\S+)' for '(\w+)'\n.*\n.*?(\d+) bytes spill stores, (\d+) bytes spill loads"
    return {(name, arch): (int(stores), int(loads)) for name, arch, stores, loads in re.findall(pattern, text)}
