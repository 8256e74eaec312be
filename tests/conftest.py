"""Black-box tests run the program that CUWELD names, each in a folder and with a cache of its own."""
import os

import pytest

from harness import Sandbox, has_gpu


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not has_gpu():
        if os.environ.get("NEED_GPU"):
            pytest.fail("NEED_GPU is set, and there is no GPU")
        pytest.skip("no GPU")


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path)
