"""What tests of every area share."""

import os
from pathlib import Path

import numpy as np
import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def missing(reason):
    """Skips a test whose prerequisite is absent, except in CI, which must have them all."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def rms(values):
    squares = np.abs(np.asarray(values, np.complex128)) ** 2
    return float(np.sqrt(squares.mean())) if squares.size else 0.0
