"""What tests of every area share."""

import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def missing(reason):
    """Skips a test whose prerequisite is absent, except in CI, which must have them all."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
