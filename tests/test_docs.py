"""Runs the ```python blocks of each page, top to bottom. A block that cannot run here is marked ```py."""

import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from armnn_py import demo
from tests.support import missing

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^ *```python\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]+)[^)]*\)")


def script(page):
    """The blocks on the lines where they stand, so that a traceback's numbers are the page's."""
    text, code = page.read_text("utf-8"), ""
    for block in BLOCK.finditer(text):
        code += "\n" * (text.count("\n", 0, block.start(1)) - code.count("\n")) + textwrap.dedent(block[1])
    return code


@pytest.mark.parametrize("page", [page for page in PAGES if script(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    shutil.copy(demo.MODEL, tmp_path / "model.tflite")
    shutil.copy(demo.PICTURE, tmp_path / "picture.png")
    (tmp_path / "page.py").write_text(script(page), "utf-8")
    result = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    if absent := re.search(r"^ModuleNotFoundError: No module named '(?!armnn_py)(.+?)'", result.stderr, re.M):
        missing(f"{page.name} needs {absent[1]}")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    assert [target for target in LINK.findall(prose) if not (page.parent / target).exists()] == []
