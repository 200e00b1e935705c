"""docs/operators.md says what the code does."""

import re

import pytest

from armnn_py.errors import BackendError
from armnn_py.parsers.lowering import node
from scripts.operator_table import PAGE, current_page
from tests.support import missing


def test_the_page_names_every_operator():
    """Other tests register operators of their own, whose names start with Test."""
    ours = {name for name in (*node.BUILTIN, *node.CUSTOM) if not name.startswith("Test")}
    assert ours <= set(re.findall(r"\w+", PAGE.read_text(encoding="utf-8")))


@pytest.mark.slow
def test_the_table_is_current():
    try:
        expected = current_page()
    except BackendError as error:
        missing(str(error))
    assert PAGE.read_text(encoding="utf-8") == expected, "run `python -m scripts.operator_table`"
