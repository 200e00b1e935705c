import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("classify.py", "star.png: star "),
        ("stream.py", "left 4.0\nright 50.0\nleft 6.0\nleft 7.0\nright 25.0\n"),
    ],
)
def test_an_example_runs(name, expected, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", [name])
    runpy.run_path(str(EXAMPLES / name))
    assert expected in capsys.readouterr().out
