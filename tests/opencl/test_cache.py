"""The cache of compiled kernels."""

import os

import pytest

from tests.opencl.cases import drawn


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Loads and checks a one-kernel model, and says whether its kernel was built from source."""
    import pyopencl as cl

    made, program = [], cl.Program
    monkeypatch.setattr(cl, "Program", lambda *a: made.append(a[1]) or program(*a))

    def builds(name="transpose", **options):
        sketch = drawn(name, "float32")
        sketch.check(sketch.load(**{"enable_cache": True, "cache_dir": tmp_path, **options}))
        return isinstance(made[-1], str)

    return builds


def test_a_kernel_is_built_once(load):
    assert [load(), load(), load(enable_cache=False)] == [True, False, True]


def test_nothing_is_written_when_it_is_off(load, tmp_path):
    load(enable_cache=False)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("field", ["name", "driver"])
def test_another_device_or_driver_builds_its_own(load, monkeypatch, field):
    from armnn_py.backends.opencl.device import find_device

    load()
    monkeypatch.setattr(find_device(), field, "another")
    assert load()


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b"",
        lambda b: b[:-9],
        lambda b: b[:200] + bytes([b[200] ^ 1]) + b[201:],
        lambda b: b.replace(b"format 1", b"format 0"),
    ],
    ids=["empty", "cut short", "one bit", "format"],
)
def test_a_damaged_binary_is_reported_and_built_again(load, tmp_path, damage):
    load()
    (file,) = tmp_path.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    with pytest.warns(UserWarning, match="damaged or out of date"):
        assert load()
    assert not load()


def test_a_folder_that_cannot_be_written_costs_only_time(load, tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(UserWarning, match="cannot cache kernels"):
        assert load(cache_dir=tmp_path / "file")


def test_the_oldest_binaries_go_when_it_is_full(load, tmp_path, monkeypatch):
    from armnn_py.backends.opencl import compiler

    monkeypatch.setattr(compiler, "CACHE_BYTES", 2**20)
    old, foreign = tmp_path / f"{'0' * 64}.clbin", tmp_path / "mine.clbin"
    for path in (old, foreign):
        path.write_bytes(bytes(2**20))
        os.utime(path, (0, 0))
    load()
    assert (old.exists(), foreign.exists(), load()) == (False, True, False)
