import shutil

import pytest
from click.testing import CliRunner

from armnn_py import demo
from armnn_py.cli import main


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command beside model.tflite and star.png, and gives its output or its one error line."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(demo.MODEL, "model.tflite")
    shutil.copy(demo.PICTURE, "star.png")

    def invoke(command, *paths, fails=False):
        result = CliRunner().invoke(main, [*command.split(), *map(str, paths)], catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        errors = [line for line in result.stderr.splitlines() if not line.startswith(("Warning:", "["))]
        assert len(errors) <= fails, errors
        return errors[0] if errors else result.stdout

    return invoke
