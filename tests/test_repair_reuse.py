"""A repair that only a failed compile shows the need for costs that failure once, not once for each checkout."""
import pytest

from projects import repairs
from team import WRITE, counts, machine, project

NEEDS_REPAIR = "#define VALUE 42\ninline int wait() { return cudaThreadSynchronize(); }\n"


@pytest.fixture
def reader(box):
    remote = {"CUWELD_REMOTE": str(box / "shared")}
    writer, reader = (project(machine(box, name, remote, *more), files=1) for name, *more in [("a", WRITE), ("b",)])
    for checkout in writer, reader:
        checkout.write("value.h", NEEDS_REPAIR)
    assert repairs(writer.cuweld("build")) == {"removed-runtime-calls"}
    return reader


def test_another_machine_runs_no_step_and_is_told_of_the_repair(reader):
    assert "removed-runtime-calls" in reader.cuweld("build", "-B", "strict", "--strict", status=None).text
    done = reader.cuweld("build")
    assert repairs(done) == {"removed-runtime-calls"} and "1 of 1 compile from the cache" in done.text
    assert counts(reader)["hits"] == 2 and "steps-run" not in counts(reader)


def test_a_noted_failure_decides_nothing_once_a_header_differs(reader):
    reader.write("value.h", "#define VALUE 42\n")
    assert repairs(reader.cuweld("build")) == set()
    reader.write("value.h", "#define VALUE nonsense\n")
    for _ in range(2):
        text = reader.cuweld("build", status=None).text
        assert '"nonsense" is undefined' in text and "cudaThreadSynchronize" not in text
    reader.write("value.h", "#define VALUE 7\n")
    assert repairs(reader.cuweld("build")) == set()
    assert ", 7;" in next((reader / "build").rglob("*.ptx")).read_text()
