"""What works, and what is said, when the compiled module is missing."""

import subprocess
import sys

import pytest

from armnn_py import demo

WITHOUT_NATIVE = """
import sys
sys.modules["armnn_py.backends.cpu._native"] = None
from armnn_py.cli import main
main()
"""


def command(*arguments):
    return subprocess.run([sys.executable, "-c", WITHOUT_NATIVE, *arguments], capture_output=True, text=True)


def test_the_default_backends_say_how_to_build_it():
    result = command("demo")
    assert result.returncode == 1
    assert result.stderr.startswith("Error: CpuAcc's compiled module cannot be loaded")
    assert "pip install" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [(["--help"], "Commands:"), (["bench", demo.MODEL, "--backends", "CpuRef", "--runs", "1"], "Latency")],
)
def test_the_rest_works(arguments, expected):
    assert expected in command(*arguments).stdout
