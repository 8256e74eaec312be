def test_version(box):
    assert box.cuweld("--version").stdout.startswith("cuweld 0.")


def test_a_mistyped_command_gets_the_near_one(box):
    assert "did you mean nvcc?" in box.cuweld("nvc", status=2).stderr
